/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A sample has three steps, each of tasks that run side by side: the claims and the discovery;
 * each GPU's memory and sensors, and the scan for clients; the identities of the processes that
 * those have named. */

#include "config.h"

#include "probe/spw-probe.h"

#include <glib/gi18n.h>
#include <time.h>

#include "probe/clients/spw-attribution.h"
#include "probe/clients/spw-client-scan.h"
#include "probe/clients/spw-container-pids.h"
#include "probe/clients/spw-remainders.h"
#include "probe/processes/spw-exit-watch.h"
#include "probe/processes/spw-identity.h"
#include "probe/spw-claims-task.h"
#include "probe/spw-discovery-task.h"
#include "probe/spw-gpu-reader.h"
#include "probe/spw-hidden-spill.h"
#include "probe/spw-libraries.h"

#define LONG_PATIENCE_US (2 * G_TIME_SPAN_SECOND)

/* A lazy sample reads the processes after this many that did not. */
#define MAX_LAZY_SAMPLES 4

struct _SpwProbe
{
  char *sysroot; /* nullable */
  const SpwClock *clock;
  SpwLibraries *libraries;
  SpwTask *claims;
  SpwTask *discovery;
  SpwClientScanner *scanner;
  SpwTask *identities;
  SpwHiddenSpill *hidden_spill;
  SpwExitWatch *exits;
  GPtrArray *readers;         /* of SpwGpuReader, in the discovery's order */
  const SpwIdentities *known; /* the newest result of that task; nullable */
  gboolean has_sampled;

  /* Of the last sample that read the processes. */
  GArray *used;          /* of gint64: VRAM and GTT of each device */
  gboolean was_restless; /* memory had moved, or something was spilled */
  guint n_lazy;
};

/* @sysroot is NULL for the real machine. @server_names are what the names of model servers'
 * processes begin with. */
SpwProbe *
spw_probe_new (const char *sysroot,
               const SpwClock *clock,
               const char *const *server_names,
               SpwServerFilter is_server)
{
  SpwProbe *self = g_new0 (SpwProbe, 1);

  self->sysroot = g_strdup (sysroot);
  self->clock = clock;
  self->libraries = spw_libraries_new (sysroot);
  self->claims = spw_claims_task_new (sysroot);
  self->discovery = spw_discovery_task_new (sysroot);
  self->scanner = spw_client_scanner_new (sysroot, server_names);
  self->identities = spw_identity_task_new (sysroot, is_server);
  self->hidden_spill = spw_hidden_spill_new ();
  self->exits = spw_exit_watch_new (sysroot);
  self->readers = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_gpu_reader_free);

  self->used = g_array_new (FALSE, FALSE, sizeof (gint64));
  return self;
}

void
spw_probe_free (SpwProbe *self)
{
  spw_libraries_free (self->libraries);
  spw_task_abandon (self->claims);
  spw_task_abandon (self->discovery);
  spw_client_scanner_free (self->scanner);
  spw_task_abandon (self->identities);
  spw_hidden_spill_free (self->hidden_spill);
  spw_exit_watch_free (self->exits);
  g_array_unref (self->used);
  g_ptr_array_unref (self->readers);
  g_free (self->sysroot);
  g_free (self);

  spw_task_let_idle_finish ();
}

static gboolean
polls_gpu (gconstpointer reader, gconstpointer gpu)
{
  return spw_gpu_equal (spw_gpu_reader_get_gpu (reader), gpu);
}

static void
update_readers (SpwProbe *self, const GPtrArray *gpus)
{
  g_autoptr (GPtrArray) before = self->readers;

  self->readers = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_gpu_reader_free);
  for (guint i = 0; i < gpus->len; i++)
    {
      guint index;

      if (g_ptr_array_find_with_equal_func (before, gpus->pdata[i], polls_gpu, &index))
        g_ptr_array_add (self->readers, g_ptr_array_steal_index (before, index));
      else
        g_ptr_array_add (self->readers, spw_gpu_reader_new (gpus->pdata[i]));
    }
}

static void
start_scan (SpwProbe *self, gint64 patience_us)
{
  GArray *targets = spw_scan_targets_new ();

  for (guint i = 0; i < self->readers->len; i++)
    spw_gpu_reader_add_scan_target (g_ptr_array_index (self->readers, i), targets);

  spw_client_scanner_start (self->scanner, targets, patience_us);
}

static gboolean
has_moved (SpwProbe *self, const SpwSnapshot *snapshot, gint64 least)
{
  const gint64 *before = (const gint64 *) self->used->data;

  if (self->used->len != 2 * snapshot->devices->len)
    return TRUE;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      /* Without a total from the driver, the processes are all there is to go by. */
      if (!spw_is_known (spw_device_sample_get_used (device)) ||
          ABS (device->vram_used - before[2 * i]) >= least ||
          ABS (device->gtt_used - before[2 * i + 1]) >= least)
        return TRUE;
    }

  return FALSE;
}

/* Whether a driver lists a process that has not been looked up. */
static gboolean
has_new_process (SpwProbe *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GArray) pids = spw_attribution_list_pids (snapshot, NULL);

  for (guint i = 0; i < pids->len; i++)
    if (self->known == NULL ||
        !g_hash_table_contains (self->known->by_pid,
                                GINT_TO_POINTER (g_array_index (pids, int, i))))
      return TRUE;

  return FALSE;
}

/* Whether free memory is known only from the processes. That is so where the driver gives no total,
 * where a sleeping GPU has parked memory, and where a compute runtime chooses a pool. */
static gboolean
free_depends_on_processes (const SpwDeviceSample *device)
{
  return !spw_is_known (spw_device_sample_get_used (device)) || device->state == SPW_STATE_ASLEEP ||
         (device->integrated && spw_is_known (device->compute_requested));
}

static gboolean
needs_processes (SpwProbe *self, const SpwSnapshot *snapshot, SpwProbeFlags flags)
{
  if ((flags & SPW_PROBE_TOTALS) == 0)
    return has_moved (self, snapshot, SPW_NOTABLE_MOVE) || has_new_process (self, snapshot);

  for (guint i = 0; i < snapshot->devices->len; i++)
    if (free_depends_on_processes (snapshot->devices->pdata[i]))
      return TRUE;

  return FALSE;
}

static void
remember_use (SpwProbe *self, const SpwSnapshot *snapshot)
{
  spw_client_scanner_set_still (self->scanner, !has_moved (self, snapshot, SPW_MIB));
  self->n_lazy = 0;
  self->was_restless = has_moved (self, snapshot, SPW_NOTABLE_MOVE);
  g_array_set_size (self->used, 0);
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      g_array_append_vals (self->used, ((gint64[]){ device->vram_used, device->gtt_used }), 2);
      self->was_restless |= device->spilled >= SPW_NOTABLE_MOVE;
    }
}

static void
mark_all_stale (SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      for (guint j = 0; j < device->processes->len; j++)
        ((SpwProcessSample *) device->processes->pdata[j])->stale = TRUE;
    }

  spw_snapshot_add_problem (
      snapshot, SPW_PROBLEM_SLOW_SCAN, "processes", NULL,
      _ ("Reading the processes is taking long, so the list is out of date. It will catch up once the kernel answers."));
}

/* Identifies the clients and adds them to @snapshot. Without @is_fresh, it uses the tasks' last
 * results. */
static const SpwClientScan *
add_processes (SpwProbe *self, SpwSnapshot *snapshot, gboolean is_fresh, gint64 patience_us)
{
  const SpwClientScan *scan = spw_client_scanner_wait (self->scanner);

  if (is_fresh)
    spw_identity_task_start (self->identities, spw_attribution_list_pids (snapshot, scan), scan,
                             spw_container_pids_are_in_doubt (snapshot), patience_us);

  self->known = spw_task_wait (self->identities);
  spw_attribution_add_processes (snapshot, scan, self->known);

  if ((is_fresh && scan == NULL) || spw_client_scanner_is_stalled (self->scanner) ||
      spw_task_is_stalled (self->identities, SPW_STALLED_AFTER_US))
    mark_all_stale (snapshot);
  else if (scan != NULL && scan->some_stale)
    spw_snapshot_add_problem (
        snapshot, SPW_PROBLEM_SLOW_CLIENT, "processes", NULL,
        _ ("The driver is not answering about a process, so its figures are marked as out of date. They will catch up once it answers."));
  if (scan != NULL && scan->some_cut)
    spw_snapshot_add_problem (
        snapshot, SPW_PROBLEM_CUT_SHORT, NULL, NULL,
        _ ("The driver tells of more engines or memory regions for a process than can be counted, so its figures may be too low."));

  return scan;
}

static void
complete_device (SpwProbe *self,
                 SpwGpuReader *reader,
                 SpwDeviceSample *device,
                 SpwSnapshot *snapshot)
{
  const SpwDriver *driver = spw_gpu_reader_get_driver (reader);
  GHashTable *open_nodes = self->known != NULL ? self->known->open_nodes : NULL;

  if (open_nodes != NULL && driver->library_nodes != NULL)
    spw_container_pids_verify (device, open_nodes, driver->library_nodes, snapshot);
  if (open_nodes != NULL && driver->compute_nodes != NULL)
    spw_container_pids_find_compute (device, open_nodes, driver->compute_nodes);

  spw_gpu_reader_complete (reader, device, snapshot);
}

static void
infer_spill (SpwProbe *self, SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) cards = g_ptr_array_new ();

  for (guint i = 0; i < self->readers->len; i++)
    if (spw_gpu_reader_get_driver (self->readers->pdata[i])->hides_spill)
      g_ptr_array_add (cards, snapshot->devices->pdata[i]);

  if (cards->len > 0)
    spw_hidden_spill_infer (self->hidden_spill, snapshot, cards);
}

static SpwProbeFlags
add_own_flags (const SpwProbe *self, SpwProbeFlags flags)
{
  gboolean is_due = self->was_restless || self->n_lazy >= MAX_LAZY_SAMPLES;

  return (flags & SPW_PROBE_LAZY) != 0 && is_due ? flags | SPW_PROBE_THOROUGH : flags;
}

/* Whether the processes are read whatever the totals say. */
static gboolean
is_sure_to_scan (SpwProbeFlags flags)
{
  return (flags & (SPW_PROBE_LAZY | SPW_PROBE_TOTALS)) == 0 || (flags & SPW_PROBE_THOROUGH) != 0;
}

static void
read_devices (SpwProbe *self,
              const SpwDiscovery *discovery,
              SpwSnapshot *snapshot,
              SpwProbeFlags flags,
              gint64 patience_us)
{
  gint64 deadline_us = g_get_monotonic_time () + patience_us;
  gboolean scans = is_sure_to_scan (flags);
  const SpwClientScan *scan;

  for (guint i = 0; i < self->readers->len; i++)
    spw_gpu_reader_start (self->readers->pdata[i],
                          g_array_index (discovery->bindings, SpwBinding, i),
                          &g_array_index (discovery->power, SpwPower, i), flags, patience_us);

  /* The scan takes longest, so waiting for it first wakes this thread only once. */
  if (scans)
    {
      start_scan (self, patience_us);
      spw_client_scanner_wait (self->scanner);
    }

  for (guint i = 0; i < self->readers->len; i++)
    spw_gpu_reader_collect (g_ptr_array_index (self->readers, i), snapshot);
  if (!scans && (scans = needs_processes (self, snapshot, flags)))
    {
      spw_client_scanner_set_still (self->scanner, FALSE);
      start_scan (self, MAX (deadline_us - g_get_monotonic_time (), patience_us / 2));
    }

  scan = add_processes (self, snapshot, scans, patience_us);
  for (guint i = 0; i < self->readers->len; i++)
    complete_device (self, self->readers->pdata[i], snapshot->devices->pdata[i], snapshot);

  spw_remainders_add (snapshot, scan);
  if (scans)
    remember_use (self, snapshot);
  else
    self->n_lazy++;

  infer_spill (self, snapshot);
  spw_exit_watch_follow (self->exits, snapshot);
}

/* Blocks until the tasks finish or their deadlines pass, so keep it off the main thread. Rates are
 * known from the second call on. @interval_s is only recorded. The caller seals the result. */
SpwSnapshot *
spw_probe_sample (SpwProbe *self, double interval_s, SpwProbeFlags flags)
{
  gint64 patience_us = flags & SPW_PROBE_PATIENT ? LONG_PATIENCE_US : SPW_PROBE_PATIENCE_US;
  SpwSnapshot *snapshot = spw_snapshot_new ();
  const SpwDiscovery *discovery;

  /* The first sample has no earlier results to fall back on, and the most to read. */
  if (!self->has_sampled)
    patience_us = MAX (patience_us, 2 * SPW_PROBE_PATIENCE_US);
  self->has_sampled = TRUE;

  snapshot->time = self->clock->read (&snapshot->boottime_s);
  snapshot->interval_s = interval_s;

  /* No alert depends on the claims. They come before the memory, so that what a job is said to
   * have taken is never still counted as free. */
  if ((flags & SPW_PROBE_LAZY) == 0 || self->n_lazy == 0)
    spw_task_start (self->claims, NULL, patience_us);
  spw_discovery_task_start (self->discovery,
                            spw_libraries_list (self->libraries, snapshot, patience_us),
                            (flags & SPW_PROBE_LAZY) != 0, patience_us);
  discovery = spw_task_wait (self->discovery);
  spw_claims_task_collect (self->claims, snapshot);
  if (discovery == NULL || spw_task_is_stalled (self->discovery, SPW_STALLED_AFTER_US))
    spw_snapshot_add_problem (
        snapshot, SPW_PROBLEM_STALLED, "sysfs", NULL,
        _ ("The kernel is slow to list the GPUs. Look for errors in its log."));

  if (discovery != NULL)
    {
      spw_host_sample_merge (&snapshot->host, &discovery->host);
      update_readers (self, discovery->gpus);
      if (self->readers->len == 0 && !spw_snapshot_is_starting (snapshot))
        spw_snapshot_add_problem (snapshot, SPW_PROBLEM_NO_GPU, "sysfs", NULL,
                                  discovery->why_empty);
      read_devices (self, discovery, snapshot, add_own_flags (self, flags), patience_us);
    }

  spw_libraries_release (self->libraries);

  return snapshot;
}

/* The SpwServerProcess of the last sample, in a list that never changes. Returns a reference. */
GPtrArray *
spw_probe_ref_server_processes (SpwProbe *self)
{
  return self->known != NULL ? g_ptr_array_ref (self->known->server_processes) : g_ptr_array_new ();
}
