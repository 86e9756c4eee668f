/* SPDX-License-Identifier: GPL-3.0-or-later */

/* NVML can lock clocks but not tell that they are locked. So a lock leaves a note in /run, which
 * lasts until a restart, as the lock does. */

#include <glib/gstdio.h>

#include "probe/drivers/nvidia/spw-nvidia.h"
#include "probe/spw-file.h"

#define NOTES_DIR "run/spillway/pinned-clocks"

static void
write_note (const SpwGpu *gpu, gboolean pinned)
{
  g_autofree char *dir = spw_file_path (gpu->sysroot, NOTES_DIR);
  g_autofree char *path = g_build_filename (dir, gpu->id, NULL);

  if (!pinned)
    g_unlink (path);
  else if (g_mkdir_with_parents (dir, 0755) == 0)
    g_file_set_contents_full (path, "", 0, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
}

static gboolean
is_unsupported (int code)
{
  return code == SPW_NVML_ERROR_NOT_SUPPORTED || spw_nvml_is_missing (code);
}

/* GPUs before Ampere can lock the core clock alone, which is as much as they can do. */
static int
lock (SpwNvml *nvml, unsigned core_mhz, unsigned memory_mhz)
{
  int code = SPW_NVML (nvml, lock_core_clock, nvml->device, core_mhz, core_mhz);

  if (code != SPW_NVML_SUCCESS || memory_mhz == 0)
    return code;

  code = SPW_NVML (nvml, lock_memory_clock, nvml->device, memory_mhz, memory_mhz);
  if (code == SPW_NVML_SUCCESS || is_unsupported (code))
    return SPW_NVML_SUCCESS;

  SPW_NVML (nvml, unlock_core_clock, nvml->device);

  return code;
}

static int
pin (SpwNvml *nvml)
{
  unsigned core_mhz = 0, memory_mhz = 0;
  int code = SPW_NVML (nvml, get_max_clock, nvml->device, SPW_NVML_CLOCK_GRAPHICS, &core_mhz);
  int fallback;

  if (code != SPW_NVML_SUCCESS)
    return code;

  SPW_NVML (nvml, get_max_clock, nvml->device, SPW_NVML_CLOCK_MEM, &memory_mhz);
  code = lock (nvml, core_mhz, memory_mhz);
  if (!is_unsupported (code) && code != SPW_NVML_ERROR_NO_PERMISSION)
    return code;

  /* Root can open application clocks to users, but never locked ones. */
  fallback = SPW_NVML (nvml, set_applications_clocks, nvml->device, memory_mhz, core_mhz);

  return is_unsupported (fallback) ? code : fallback;
}

static gboolean
has_note (const SpwGpu *gpu)
{
  g_autofree char *dir = spw_file_path (gpu->sysroot, NOTES_DIR);

  return spw_file_exists (dir, gpu->id);
}

/* Any of the three may be in force, so each is tried whatever becomes of the others. */
static int
release (SpwNvml *nvml, const SpwGpu *gpu)
{
  int core = SPW_NVML (nvml, unlock_core_clock, nvml->device);
  int memory = SPW_NVML (nvml, unlock_memory_clock, nvml->device);
  int applications = SPW_NVML (nvml, reset_applications_clocks, nvml->device);

  /* A user who may not lock clocks has undone all that they can have done. */
  if (applications == SPW_NVML_SUCCESS && core == SPW_NVML_ERROR_NO_PERMISSION && !has_note (gpu))
    return SPW_NVML_SUCCESS;
  if (core != SPW_NVML_SUCCESS && !is_unsupported (core))
    return core;
  if (memory != SPW_NVML_SUCCESS && !is_unsupported (memory))
    return memory;

  return is_unsupported (applications) ? core : applications;
}

gboolean
spw_nvidia_pin_clocks (const SpwGpu *gpu, gboolean pinned, GError **error)
{
  g_auto (SpwNvml) nvml = { 0 };

  if (!spw_nvml_open (&nvml, gpu, error) ||
      !spw_nvml_check (pinned ? pin (&nvml) : release (&nvml, gpu), error))
    return FALSE;

  write_note (gpu, pinned);

  return TRUE;
}

static gboolean
has_reason (const SpwDeviceSample *sample, const char *reason)
{
  return sample->throttle_reasons != NULL &&
         g_strv_contains ((const char *const *) sample->throttle_reasons, reason);
}

/* @sample has its sensors. */
gboolean
spw_nvidia_has_pinned_clocks (SpwNvml *nvml, const SpwGpu *gpu, const SpwDeviceSample *sample)
{
  /* Another tool may have let a lock go, and then an idle GPU slows down. */
  gboolean has_slowed =
      has_reason (sample, "GpuIdle") && sample->core_mhz < sample->core_max_mhz / 2;
  unsigned set_mhz = 0, default_mhz = 0;

  if (has_reason (sample, "ApplicationsClocksSetting") || (has_note (gpu) && !has_slowed))
    return TRUE;

  return SPW_NVML (nvml, get_applications_clock, nvml->device, SPW_NVML_CLOCK_GRAPHICS, &set_mhz) ==
             SPW_NVML_SUCCESS &&
         SPW_NVML (nvml, get_default_applications_clock, nvml->device, SPW_NVML_CLOCK_GRAPHICS,
                   &default_mhz) == SPW_NVML_SUCCESS &&
         set_mhz != default_mhz;
}
