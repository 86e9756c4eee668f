/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/intel/spw-intel.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "probe/drivers/spw-hwmon.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-file.h"

/* The driver extends its 32-bit counters only when they are read, and energy wraps in minutes. */
#define LONGEST_GAP_US (65 * G_TIME_SPAN_SECOND)

void
spw_intel_clear (gpointer state)
{
  spw_render_node_close (&((SpwIntel *) state)->node);
}

/* @has_regions tells whether the driver answered the query for its memory regions. */
void
spw_intel_finish_memory (SpwReading *reading, gboolean has_regions)
{
  SpwDeviceSample *sample = reading->sample;

  spw_render_node_end (&((SpwIntel *) reading->state)->node, reading);

  sample->integrated =
      !spw_is_known (sample->vram_total) &&
      (has_regions || g_str_equal (reading->gpu->id, SPW_INTEL_INTEGRATED_ADDRESS));
  if (sample->integrated || spw_is_known (sample->vram_used))
    g_clear_pointer (&reading->problem, g_free);
  else if (reading->problem == NULL && !reading->held_back && !has_regions)
    reading->problem =
        g_strdup (_ ("The driver does not tell how much memory the GPU has. A newer kernel may."));
}

/* The rise of a counter per microsecond. */
static double
measure_rate (SpwCounter *counter, gint64 value)
{
  SpwCounter before = *counter;

  *counter = (SpwCounter){ value, g_get_monotonic_time () };
  if (before.time_us == 0 || !spw_is_known (before.value) || value < before.value ||
      counter->time_us - before.time_us > LONGEST_GAP_US)
    return NAN;

  return (double) (value - before.value) / (double) MAX (counter->time_us - before.time_us, 1);
}

/* RAPL calls the GPU's share of the processor "uncore". Most kernels let only root read it. */
static gint64
read_uncore_uj (const SpwGpu *gpu)
{
  g_autofree char *class_dir = spw_file_path (gpu->sysroot, "sys/class/powercap");
  g_auto (GStrv) zones = spw_file_list (class_dir, "intel-rapl:");

  for (guint i = 0; zones[i] != NULL; i++)
    {
      g_autofree char *dir = g_build_filename (class_dir, zones[i], NULL);

      if (spw_file_says (dir, "name", "uncore"))
        return spw_file_read_count (dir, "energy_uj");
    }

  return SPW_UNKNOWN;
}

/* The card's if there is such a counter, else the package's. */
static gint64
read_energy_uj (const SpwGpu *gpu, const char *hwmon)
{
  gint64 energy = spw_file_read_count (hwmon, "energy1_input");

  if (!spw_is_known (energy))
    energy = spw_file_read_count (hwmon, "energy2_input");

  return !spw_is_known (energy) && g_str_equal (gpu->id, SPW_INTEL_INTEGRATED_ADDRESS)
             ? read_uncore_uj (gpu)
             : energy;
}

static const char *
classify_reason (const char *reason)
{
  if (strstr (reason, "therm") != NULL || strstr (reason, "hot") != NULL ||
      strstr (reason, "ratl") != NULL)
    return "thermal";
  if (strstr (reason, "tdc") != NULL || strstr (reason, "icc") != NULL)
    return "current";

  return strstr (reason, "pl") != NULL ? "power" : "other";
}

/* A file for each reason, which holds 0 or 1. Chips differ in their names. */
static void
read_throttle (const char *gt_dir, const char *prefix_path, SpwDeviceSample *sample)
{
  g_autofree char *full = g_build_filename (gt_dir, prefix_path, NULL);
  g_autofree char *dir = g_path_get_dirname (full);
  g_autofree char *prefix = g_path_get_basename (full);
  g_auto (GStrv) names = spw_file_list (dir, prefix);

  for (guint i = 0; names[i] != NULL; i++)
    {
      const char *reason = names[i] + strlen (prefix);
      gint64 value =
          g_str_equal (reason, "status") ? SPW_UNKNOWN : spw_file_read_count (dir, names[i]);

      if (value == 1 && g_str_is_ascii (reason))
        spw_driver_add_throttle (sample, classify_reason (reason), reason);
      else if (value == 0)
        spw_driver_add_throttle (sample, NULL, NULL);
    }
}

void
spw_intel_read_sensors (SpwReading *reading, const char *gt_dir, const SpwIntelFiles *files)
{
  SpwIntel *self = reading->state;
  SpwDeviceSample *sample = reading->sample;
  g_autofree char *hwmon = spw_hwmon_find (reading->gpu);
  gint64 idle_ms =
      files->idle_ms != NULL ? spw_file_read_count (gt_dir, files->idle_ms) : SPW_UNKNOWN;
  double idle_share = measure_rate (&self->idle_ms, idle_ms) * 1000;

  spw_hwmon_read (hwmon, sample);
  sample->power_w = measure_rate (&self->energy_uj, read_energy_uj (reading->gpu, hwmon));
  sample->core_mhz = spw_file_read_count (gt_dir, files->mhz);
  sample->core_max_mhz = spw_file_read_count (gt_dir, files->max_mhz);
  read_throttle (gt_dir, files->throttle_prefix, sample);

  /* The time awake, which is an upper bound on the time busy. */
  sample->busy_percent = isnan (idle_share) ? NAN : 100 * (1 - MIN (idle_share, 1));
  sample->busy_is_estimate = !isnan (idle_share);
}

static void
explain_unknown_use (const SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  g_autofree char *command = spw_program_get_ctl_command ();
  g_autofree char *message = g_strdup_printf (
      /* Translators: %s is the name of a program */
      _ ("The driver tells only root how much of the GPU’s memory is in use, and shows no figure for any process of yours. Run “sudo %s”, or use a newer kernel."),
      command);

  spw_snapshot_add_problem (snapshot, SPW_PROBLEM_NEEDS_ROOT, device->driver, device->id, message);
}

void
spw_intel_complete (SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  if (device->integrated)
    spw_shared_estimate_ram (device, &snapshot->host);
  else
    spw_shared_estimate_vram (device);

  if (!device->integrated && device->use_is_estimate && !spw_is_known (device->vram_used))
    explain_unknown_use (device, snapshot);

  /* The clients' own counters are nearer the truth, where they show any work. */
  if (spw_measures_get_max (device->engines_percent) > 0)
    {
      device->busy_percent = spw_measures_get_max (device->engines_percent);
      device->busy_is_estimate = TRUE;
    }
}
