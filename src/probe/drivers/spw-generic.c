/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Any other DRM or accel driver: what hwmon gives, and its clients' fdinfo. */

#include "probe/drivers/spw-driver.h"
#include "probe/drivers/spw-hwmon.h"

static gboolean
generic_claims (const SpwGpu *gpu)
{
  /* These have a render node and no hardware. amdgpu_xcp_N stands for a partition of another GPU.
   */
  static const char *const virtual[] = { "amdgpu_xcp", "evdi", "vgem", "vkms" };

  for (guint i = 0; i < G_N_ELEMENTS (virtual); i++)
    if (g_str_has_prefix (gpu->id, virtual[i]))
      return FALSE;

  /* A device with a card node alone only shows pictures. */
  return spw_gpu_find_node (gpu, "renderD") != NULL || spw_gpu_find_node (gpu, "accel") != NULL;
}

static void
generic_read_memory (SpwReading *reading)
{
  reading->sample->integrated = !spw_is_known (reading->gpu->vendor);
}

static void
generic_read_sensors (SpwReading *reading)
{
  g_autofree char *hwmon = spw_hwmon_find (reading->gpu);

  spw_hwmon_read (hwmon, reading->sample);
}

const SpwDriver spw_generic_driver = {
  .name = "drm",
  .claims = generic_claims,
  .read_memory = generic_read_memory,
  .read_sensors = generic_read_sensors,
  /* Not known for most, and true of some. */
  .fdinfo_wakes = TRUE,
};
