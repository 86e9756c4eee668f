/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/spw-driver.h"

#include <glib/gi18n.h>

/* The first to claim a GPU reads it. */
static const SpwDriver *const drivers[] = {
  &spw_amdgpu_driver, &spw_nvidia_driver, &spw_i915_driver,    &spw_xe_driver,
  &spw_ascend_driver, &spw_tegra_driver,  &spw_generic_driver,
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

static guint
limit_devices (gint64 count, guint limit, char **problem, SpwProblemCode *code)
{
  if (count > limit && *problem == NULL)
    {
      *problem = g_strdup_printf (
          /* Translators: %u is a large number */
          _ ("The driver lists more than %u devices or parts of one, and the rest are left out. Ask the vendor’s own tool for those."),
          limit);
      *code = SPW_PROBLEM_CUT_SHORT;
    }

  return CLAMP (count, 0, limit);
}

/* How many of a library's @count devices are to be asked for. Says so if that is not all. */
guint
spw_gpu_listing_limit (SpwGpuListing *self, gint64 count, guint limit)
{
  return limit_devices (count, limit, &self->problem, &self->problem_code);
}

/* The same for the parts of one GPU. */
guint
spw_reading_limit_parts (SpwReading *self, gint64 count, guint limit)
{
  return limit_devices (count, limit, &self->problem, &self->problem_code);
}

/* Says that a library has more than @limit processes to list, which it does whole or not at all. */
void
spw_reading_refuse_processes (SpwReading *self, guint limit)
{
  if (self->problem != NULL)
    return;

  self->problem = g_strdup_printf (
      /* Translators: %u is a large number */
      _ ("More than %u processes use this device, so they are not listed. Ask the vendor’s own tool for them."),
      limit);
  self->problem_code = SPW_PROBLEM_CUT_SHORT;
}
