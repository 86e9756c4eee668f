/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-attribution.h"

/* Returns a new array of int, with repeats. */
GArray *
spw_attribution_list_pids (const SpwSnapshot *snapshot, const SpwClientScan *scan)
{
  GArray *pids = g_array_new (FALSE, FALSE, sizeof (int));

  for (guint i = 0; scan != NULL && i < scan->clients->len; i++)
    g_array_append_val (pids, g_array_index (scan->clients, SpwClient, i).pid);

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      for (guint j = 0; j < device->processes->len; j++)
        {
          int pid = (int) MIN (((SpwProcessSample *) device->processes->pdata[j])->pid, G_MAXINT);

          g_array_append_val (pids, pid);
        }
    }

  return pids;
}

/* Drivers have reported terabytes on a card of gigabytes. */
static gint64
discard_above (gint64 size, gint64 limit)
{
  return limit > 0 && size > limit ? SPW_UNKNOWN : size;
}

static gint64
get_vram_limit (const SpwDeviceSample *device)
{
  return device->integrated ? MAX (device->vram_total, device->gtt_total) : device->vram_total;
}

static void
add_client (SpwProcessSample *process,
            const SpwClient *client,
            const SpwDeviceSample *device,
            const SpwHostSample *host)
{
  const SpwClientMemory *memory = &client->memory;
  gint64 ram =
      spw_is_known (host->memory_total) ? MAX (host->memory_total, device->gtt_total) : SPW_UNKNOWN;
  gint64 vram = discard_above (memory->vram, get_vram_limit (device));
  gint64 gtt = discard_above (memory->gtt, ram);
  gint64 missing =
      memory->vram_is_estimate ? SPW_UNKNOWN : spw_size_subtract (memory->vram_requested, vram);

  process->stale |= client->is_stale;
  process->vram = spw_size_add (process->vram, vram);
  process->vram_is_estimate |= memory->vram_is_estimate;
  process->gtt = spw_size_add (process->gtt, gtt);
  process->gtt_is_estimate |= memory->gtt_is_estimate;
  process->vram_shared = spw_size_add (process->vram_shared, MIN (memory->vram_shared, vram));
  process->gtt_shared = spw_size_add (process->gtt_shared, MIN (memory->gtt_shared, gtt));
  process->gtt_requested = spw_size_add (process->gtt_requested, memory->gtt_requested);
  process->spilled = spw_size_add (process->spilled, MIN (missing, gtt));

  spw_measures_add_loads (&process->engines_percent, client->engines_percent);
  if (client->has_load)
    process->busy_percent = fmax (spw_measures_get_max (process->engines_percent), 0);
}

static gboolean
has_exited (const SpwIdentities *identities, int pid)
{
  return identities != NULL && g_hash_table_contains (identities->exited, GINT_TO_POINTER (pid));
}

/* What a driver reports is the same memory that fdinfo shows, so it only fills the gaps. */
static void
add_reported (SpwDeviceSample *device, SpwProcessSample *reported)
{
  SpwProcessSample *process = spw_device_sample_ensure_process (device, reported->pid);

  reported->vram = discard_above (
      reported->vram, reported->vram_is_estimate ? SPW_UNKNOWN : get_vram_limit (device));
  if (spw_is_known (process->vram))
    reported->vram_is_estimate = FALSE;
  spw_fields_merge (spw_process_fields, process, reported);

  /* No load in the queues that are counted says nothing of the others. */
  if (process->busy_is_partial && process->busy_percent == 0)
    process->busy_percent = NAN;
}

static void
add_processes (SpwDeviceSample *device,
               const SpwHostSample *host,
               const SpwClientScan *scan,
               const SpwIdentities *identities)
{
  g_autoptr (GPtrArray) reported = device->processes;
  SpwProcessSample *process = NULL;

  device->processes = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_process_sample_free);
  for (guint i = 0; scan != NULL && i < scan->clients->len; i++)
    {
      const SpwClient *client = &g_array_index (scan->clients, SpwClient, i);

      if (!g_str_equal (client->gpu->id, device->id) || has_exited (identities, client->pid))
        continue;

      if (process == NULL || process->pid != client->pid)
        {
          process = spw_process_sample_new (client->pid);
          g_ptr_array_add (device->processes, process);
        }
      add_client (process, client, device, host);
    }

  for (guint i = 0; i < reported->len; i++)
    add_reported (device, g_ptr_array_index (reported, i));

  for (guint i = 0; identities != NULL && i < device->processes->len; i++)
    {
      const SpwProcessSample *identity;

      process = g_ptr_array_index (device->processes, i);
      identity = g_hash_table_lookup (identities->by_pid, GINT_TO_POINTER (process->pid));
      if (identity == NULL)
        identity = g_hash_table_lookup (identities->exited, GINT_TO_POINTER (process->pid));
      if (identity != NULL)
        spw_fields_merge (spw_process_fields, process, identity);
    }
}

/* Some firmware cannot tell its load, and then the clients' sum is the best figure. */
static void
sum_loads (SpwDeviceSample *device)
{
  double busy = NAN;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      spw_measures_add_loads (&device->engines_percent, process->engines_percent);
      busy = fmax (busy, process->busy_percent);
    }

  if (isnan (device->busy_percent) && !isnan (busy) && device->state != SPW_STATE_ASLEEP)
    {
      device->busy_percent = fmax (busy, spw_measures_get_max (device->engines_percent));
      device->busy_is_estimate = TRUE;
    }
}

/* Gives each device of @snapshot its whole list of processes. */
void
spw_attribution_add_processes (SpwSnapshot *snapshot,
                               const SpwClientScan *scan,
                               const SpwIdentities *identities)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      add_processes (g_ptr_array_index (snapshot->devices, i), &snapshot->host, scan, identities);
      sum_loads (g_ptr_array_index (snapshot->devices, i));
    }

  for (guint i = 0; identities != NULL && i < identities->sharers->len; i++)
    {
      SpwProcessSample *sharer = spw_process_sample_new (SPW_UNKNOWN);

      spw_fields_merge (spw_process_fields, sharer, identities->sharers->pdata[i]);
      g_ptr_array_add (snapshot->sharers, sharer);
    }
}
