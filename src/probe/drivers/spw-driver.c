/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-driver.h"

/* The first to claim a GPU reads it. */
static const SpwDriver *const drivers[] = {
  &spw_amdgpu_driver,
  &spw_generic_driver,
};

/* NULL for a device that is not worth listing. */
const SpwDriver *
spw_driver_find (const SpwGpu *gpu)
{
  for (guint i = 0; i < G_N_ELEMENTS (drivers); i++)
    if (drivers[i]->claims (gpu))
      return drivers[i];

  return NULL;
}

/* @kind is a vendor-neutral word and @reason the vendor's own. NULL for both records that
 * throttling was looked at, whether or not any is found. */
void
spw_driver_add_throttle (SpwDeviceSample *sample, const char *kind, const char *reason)
{
  spw_words_add (&sample->throttle, kind);
  spw_words_add (&sample->throttle_reasons, reason);
}
