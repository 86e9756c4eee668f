/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/clients/spw-remainders.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/spw-format.h"

/* Where a process has its figures for one region. */
typedef struct
{
  gsize held;
  gsize shared;
} Region;

static const Region vram_region = { offsetof (SpwProcessSample, vram),
                                    offsetof (SpwProcessSample, vram_shared) };
static const Region gtt_region = { offsetof (SpwProcessSample, gtt),
                                   offsetof (SpwProcessSample, gtt_shared) };

#define FIGURE(process, offset) G_STRUCT_MEMBER (gint64, process, offset)

static gint64
get_shared (SpwProcessSample *process, const Region *region)
{
  return MIN (FIGURE (process, region->shared), FIGURE (process, region->held));
}

/* Every holder counts a shared buffer in full. Where the processes add up to more than is @used,
 * the excess comes off their shared parts in proportion, so that private memory stays whole. */
static void
divide_shared (SpwDeviceSample *device, const Region *region, gint64 used)
{
  gint64 held = 0, shared = 0, excess;

  for (guint i = 0; i < device->processes->len; i++)
    {
      held = spw_size_add (held, FIGURE (device->processes->pdata[i], region->held));
      shared = spw_size_add (shared, get_shared (device->processes->pdata[i], region));
    }

  excess = MIN (spw_size_subtract (held, used), shared);
  for (guint i = 0; excess > 0 && i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      gint64 own = get_shared (process, region), cut;

      if (own <= 0)
        continue;

      cut = MIN (own, llround ((double) own / (double) shared * (double) excess));
      FIGURE (process, region->held) -= cut;
      FIGURE (process, region->shared) -= cut;
      shared -= own;
      excess -= cut;
    }
}

/* What a sleeping GPU has moved from VRAM into RAM. GTT counts unless it is known to be meant so.
 */
static gint64
sum_parked (const SpwDeviceSample *device)
{
  gint64 unexplained = spw_device_sample_get_unexplained_gtt (device);
  gint64 parked = unexplained >= SPW_NOTABLE_REMAINDER ? unexplained : 0;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      parked =
          spw_size_add (parked, spw_is_known (process->spilled) ? process->spilled : process->gtt);
    }

  return parked;
}

/* Parked memory returns as soon as its owner works, so a new job cannot count on that room. */
static void
reserve_parked (SpwDeviceSample *device)
{
  gint64 parked = sum_parked (device);
  gint64 empty = spw_size_subtract (device->vram_total, device->vram_used);
  g_autofree char *size = spw_format_size (parked);

  if (parked == 0 || !spw_is_known (empty))
    return;

  device->free = spw_size_subtract (empty, parked);
  device->free_is_estimate = TRUE;
  g_free (device->free_basis);
  device->free_basis = g_strdup_printf (
      /* Translators: %s is a size */
      _ ("Empty VRAM, less %s that is parked in RAM while the GPU sleeps and will return."), size);
}

static gboolean
has_parked_vram (const SpwDeviceSample *device)
{
  return !device->integrated && device->state == SPW_STATE_ASLEEP && spw_is_known (device->spilled);
}

/* An integrated GPU works from RAM, and a sleeping one parks its VRAM there: neither is spill. */
static void
sum_spill (SpwDeviceSample *device)
{
  gboolean cannot_spill = device->integrated || has_parked_vram (device);
  gint64 sum = SPW_UNKNOWN;
  gboolean has_clients = FALSE;

  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (cannot_spill)
        process->spilled = 0;
      sum = spw_size_add (sum, process->spilled);
      has_clients |= spw_is_known (process->gtt);
    }

  if (cannot_spill)
    device->spilled = 0;
  else if (has_clients)
    device->spilled = sum;
}

static void
sum_unattributed (SpwDeviceSample *device)
{
  gint64 used =
      device->integrated ? spw_size_add (device->vram_used, device->gtt_used) : device->vram_used;
  gint64 held = 0;

  for (guint i = 0; i < device->processes->len; i++)
    held = spw_size_add (held, spw_device_sample_get_held (device, device->processes->pdata[i]));

  device->unattributed = spw_size_subtract (used, held);
}

/* A GPU whose driver is read through a library lists every user's processes. */
static gboolean
may_hide_processes (const SpwClientScan *scan, const SpwDeviceSample *device)
{
  return scan != NULL && scan->some_unreadable &&
         g_strv_contains ((const char *const *) scan->gpu_ids, device->id);
}

static char *
describe_remedy (void)
{
  g_autofree char *command = NULL;

  /* Its command fills six lines. */
  if (spw_program_is_from_flatpak ())
    return g_strdup (_ (
        "Processes that you may not read, such as other users’, can hold the unattributed memory. Only root can see them."));

  command = spw_program_get_ctl_command ();
  return g_strdup_printf (
      /* Translators: %s is the name of a program */
      _ ("Processes that you may not read, such as other users’, can hold the unattributed memory. Run “sudo %s” to see them."),
      command);
}

/* Says that processes are missing if memory is left over, or if nothing could show that it is. */
static void
explain_missing (SpwSnapshot *snapshot, const SpwClientScan *scan, const SpwDeviceSample *device)
{
  gboolean has_total = spw_is_known (device->unattributed) && !device->use_is_estimate;
  g_autofree char *message = NULL;

  if (device->unattributed >= SPW_NOTABLE_REMAINDER)
    message = describe_remedy ();
  else if (scan->some_hidden && !has_total)
    message = g_strdup (_ (
        "/proc is mounted with hidepid, so other users’ processes are missing. Only root can see them."));

  if (message != NULL)
    spw_snapshot_add_problem (snapshot, SPW_PROBLEM_HIDDEN_PROCESSES, "processes", device->id,
                              message);
}

/* Call once each device has its processes and its totals. @scan is nullable. */
void
spw_remainders_add (SpwSnapshot *snapshot, const SpwClientScan *scan)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      divide_shared (device, &vram_region, device->vram_used);
      divide_shared (device, &gtt_region, device->gtt_used);
      if (has_parked_vram (device))
        reserve_parked (device);

      sum_spill (device);
      if (scan != NULL)
        sum_unattributed (device);

      if (may_hide_processes (scan, device))
        explain_missing (snapshot, scan, device);
    }
}
