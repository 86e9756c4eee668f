/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The GPU of a Jetson that has no NVML, as before JetPack 6. It has no DRM node either. */

#include "probe/drivers/nvidia/spw-nvidia.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-file.h"

#define DEVFREQ "sys/class/devfreq"
#define DRIVER "nvgpu"

static char *
get_device_dir (const char *sysroot, const char *name)
{
  g_autofree char *class_dir = spw_file_path (sysroot, DEVFREQ);

  return g_build_filename (class_dir, name, "device", NULL);
}

/* Other makers call their GPU "gpu" too, but do not put a load beside it. */
void
spw_tegra_list (SpwGpuListing *listing)
{
  static const char *const chips[] = { "ga10b", "gp10b", "gpu", "gv11b", NULL };
  g_autofree char *class_dir = spw_file_path (listing->sysroot, DEVFREQ);
  g_auto (GStrv) names = spw_file_list (class_dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *dir = get_device_dir (listing->sysroot, names[i]);
      g_autofree char *chip = spw_file_read_line (dir, "of_node/name");
      SpwGpu *gpu;

      if (chip == NULL || !g_strv_contains (chips, chip) || !spw_file_exists (dir, "load") ||
          spw_gpu_list_find (listing->known, names[i]) != NULL)
        continue;

      gpu = spw_gpu_new (listing->sysroot, names[i]);
      gpu->driver = g_strdup (DRIVER);
      g_ptr_array_add (listing->found, gpu);
    }
}

static gboolean
tegra_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, DRIVER);
}

static void
tegra_read_memory (SpwReading *reading)
{
  reading->sample->name = g_strdup ("NVIDIA Jetson");
  reading->sample->integrated = TRUE;
}

/* The load is in thousandths. */
static void
tegra_read_sensors (SpwReading *reading)
{
  g_autofree char *dir = get_device_dir (reading->gpu->sysroot, reading->gpu->id);

  reading->sample->busy_percent = spw_file_read_scaled (dir, "load", 10, 0, 100);
}

static void
tegra_complete (SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  spw_shared_estimate_ram (device, &snapshot->host);
}

const SpwDriver spw_tegra_driver = {
  .name = DRIVER,
  .claims = tegra_claims,
  .read_memory = tegra_read_memory,
  .read_sensors = tegra_read_sensors,
  .complete = tegra_complete,
  .memory_is_harmless = TRUE,
  .fdinfo_is_blank = TRUE,
};
