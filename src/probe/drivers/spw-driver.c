/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-driver.h"

/* The first to claim a GPU reads it. */
static const SpwDriver *const drivers[] = {
  &spw_amdgpu_driver, &spw_nvidia_driver, &spw_i915_driver,
  &spw_xe_driver,     &spw_ascend_driver, &spw_generic_driver,
};

gpointer
spw_driver_create_state (const SpwDriver *self)
{
  return g_malloc0 (self->state_size);
}

void
spw_driver_free_state (const SpwDriver *self, gpointer state)
{
  if (self->clear_state != NULL)
    self->clear_state (state);
  g_free (state);
}

/* NULL past the last. */
const SpwDriver *
spw_driver_get (guint index)
{
  return index < G_N_ELEMENTS (drivers) ? drivers[index] : NULL;
}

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
