/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-load-watch.h"

#include "client/remote/spw-catalog-agent.h"
#include "models/fit/spw-fit.h"

/* A load is over when its memory has stood still for this long, or for a moment once its server
 * says so. */
#define STILL_S 5
#define STILL_WHEN_LOADED_S 1
#define NOTABLE_CHANGE (16 * SPW_MIB)

/* Each costs a short-lived helper. */
#define MAX_RUNNERS 32

/* A process of llama.cpp's. */
typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  GCancellable *lookup;
  SpwCatalog *catalog; /* with its model; NULL until that is known, and if it cannot be */

  gint64 asked;
  double changed_s;
  gint64 recorded;
  gboolean has_loaded;
} Runner;

struct _SpwLoadWatch
{
  SpwMonitor *monitor;
  SpwHistory *history; /* nullable */
  GPtrArray *runners;
};

static void
runner_free (gpointer data)
{
  Runner *runner = data;

  g_cancellable_cancel (runner->lookup);
  g_object_unref (runner->lookup);
  g_clear_pointer (&runner->catalog, spw_catalog_unref);
  g_free (runner);
}

/* @monitor and @history, which is nullable, must outlive it. */
SpwLoadWatch *
spw_load_watch_new (SpwMonitor *monitor, SpwHistory *history)
{
  SpwLoadWatch *self = g_new (SpwLoadWatch, 1);

  *self = (SpwLoadWatch){ monitor, history, g_ptr_array_new_with_free_func (runner_free) };
  return self;
}

void
spw_load_watch_free (SpwLoadWatch *self)
{
  g_ptr_array_unref (self->runners);
  g_free (self);
}

/* Keeps the estimate for a runner. A lookup that was cancelled gives nothing, so a runner that has
 * gone is not touched. */
static void
fetched_cb (GObject *source, GAsyncResult *result, gpointer runner)
{
  g_autoptr (SpwCatalog) catalog = spw_catalog_fetch_finish (result, NULL);

  if (catalog != NULL && !catalog->is_list)
    ((Runner *) runner)->catalog = g_steal_pointer (&catalog);
}

static void
ensure_runner (SpwLoadWatch *self, const SpwProcessSample *process)
{
  SpwSource *source = spw_monitor_get_source (self->monitor);
  SpwQuery query = { .pid = process->pid, .sysroot = (char *) spw_source_get_place (source) };
  Runner *runner;

  for (guint i = 0; i < self->runners->len; i++)
    if (((Runner *) self->runners->pdata[i])->pid == process->pid)
      return;

  runner = g_new (Runner, 1);
  *runner = (Runner){ process->pid, process->start_ticks, g_cancellable_new (),
                      .asked = -NOTABLE_CHANGE };
  g_ptr_array_add (self->runners, runner);
  spw_catalog_fetch_async (&(SpwAgentLauncher){ NULL }, &query, runner->lookup, fetched_cb, runner);
}

static void
find_runners (SpwLoadWatch *self, const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->processes->len && self->runners->len < MAX_RUNNERS; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->name != NULL && g_str_has_prefix (process->name, "llama"))
        ensure_runner (self, process);
    }
}

/* Returns the memory that it has asked for, spill included. On an integrated GPU that is in what it
 * holds. */
static gint64
get_asked (const SpwDeviceSample *device, gint64 pid)
{
  const SpwProcessSample *row = spw_device_sample_find_process (device, pid);

  if (row == NULL || row->vram_from_server)
    return SPW_UNKNOWN;

  return spw_size_add (spw_device_sample_get_held (device, row),
                       device->integrated ? 0 : row->spilled);
}

/* The GPU that has its model; NULL if several have. A program opens every GPU, and takes a little
 * of each. */
static const SpwDeviceSample *
find_gpu (const SpwSnapshot *snapshot, gint64 pid)
{
  const SpwDeviceSample *most = NULL;
  guint n_used = 0;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      gint64 asked = get_asked (snapshot->devices->pdata[i], pid);

      n_used += asked > SPW_DEFAULT_OVERHEAD;
      if (asked > (most != NULL ? get_asked (most, pid) : SPW_UNKNOWN))
        most = snapshot->devices->pdata[i];
    }

  return n_used <= 1 ? most : NULL;
}

/* NULL if no server tells of it. */
static const char *
get_state (const SpwSnapshot *snapshot, gint64 pid)
{
  for (guint i = 0; i < snapshot->models->len; i++)
    if (((SpwModelSample *) snapshot->models->pdata[i])->pid == pid)
      return ((SpwModelSample *) snapshot->models->pdata[i])->state;

  return NULL;
}

static gboolean
has_settled (const Runner *runner, const SpwFit *fit)
{
  const SpwSnapshot *snapshot = fit->question.snapshot;
  const char *state = get_state (snapshot, runner->pid);
  double still_s = snapshot->boottime_s - runner->changed_s;

  if (state != NULL)
    return g_str_equal (state, "loaded") && still_s >= STILL_WHEN_LOADED_S;

  return still_s >= STILL_S && runner->asked >= fit->total.weights;
}

/* Whether the model was loaded as its options say. One that a server has cut down to fit says
 * nothing about those. */
static gboolean
is_whole (const Runner *runner, const SpwFit *fit)
{
  SpwEstimate plain = fit->estimate;
  const SpwGpuShare *share = &plain.shares[0];

  plain.correction = 0;
  spw_estimate_run (&plain);
  if (runner->asked < share->weights / 2)
    return FALSE;

  return (plain.least_context == 0 && !plain.may_offload) ||
         runner->asked >= share->need - share->overhead ||
         fit->free + runner->asked >=
             fit->plain_need + spw_size_scale (plain.options.fit_target_mib, SPW_MIB);
}

static void
record (SpwLoadWatch *self, Runner *runner, const SpwFit *fit)
{
  g_autofree char *options = spw_fit_get_options_key (fit);

  runner->recorded = runner->asked;
  spw_history_record_load (self->history, &(SpwLoad){ fit->question.entry->stamp, options,
                                                      fit->estimate.gpus[0].slot->id, runner->asked,
                                                      fit->plain_need });
}

/* Whether the estimate can serve as a warning. Without a context it cannot, since llama.cpp then
 * takes as much as there is room for. */
static gboolean
tells_need (const SpwFit *fit)
{
  return fit->estimate.is_measured || fit->estimate.least_context == 0;
}

/* Judges the model of @runner on @device alone, with the whole context that its options ask for. */
static void
judge (const Runner *runner,
       const SpwSnapshot *snapshot,
       const SpwDeviceSample *device,
       SpwFit *fit)
{
  const SpwCatalogEntry *entry = g_ptr_array_index (runner->catalog->entries, 0);
  SpwFitGpu gpu = spw_fit_gpu_describe (device, runner->catalog->loads);
  g_autoptr (GArray) named = g_array_append_val (spw_fit_gpus_new (), gpu);

  spw_fit_judge (fit, &(SpwFitQuestion){ .entry = entry,
                                         .options = &entry->options,
                                         .loads = runner->catalog->loads,
                                         .snapshot = snapshot,
                                         .named = named,
                                         .keeps_context = TRUE });
  fit->question.named = NULL;
}

/* Returns its need while it loads, and else unknown. */
static gint64
follow_runner (SpwLoadWatch *self, Runner *runner, const SpwSnapshot *snapshot)
{
  const SpwDeviceSample *device = find_gpu (snapshot, runner->pid);
  g_auto (SpwFit) fit = { 0 };

  if (device == NULL || runner->catalog == NULL)
    return SPW_UNKNOWN;

  if (ABS (get_asked (device, runner->pid) - runner->asked) >= NOTABLE_CHANGE)
    {
      runner->changed_s = snapshot->boottime_s;
      runner->asked = get_asked (device, runner->pid);
    }
  if (runner->has_loaded && runner->asked <= runner->recorded)
    return SPW_UNKNOWN;

  judge (runner, snapshot, device, &fit);
  if (!has_settled (runner, &fit))
    return !runner->has_loaded && tells_need (&fit) ? fit.total.need : SPW_UNKNOWN;

  runner->has_loaded = TRUE;
  if (self->history != NULL && is_whole (runner, &fit))
    record (self, runner, &fit);

  return SPW_UNKNOWN;
}

/* Takes in the monitor's newest sample. */
void
spw_load_watch_follow (SpwLoadWatch *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);

  if (spw_snapshot_has_stale_processes (snapshot))
    return;

  for (guint i = self->runners->len; i > 0; i--)
    {
      Runner *runner = g_ptr_array_index (self->runners, i - 1);
      const SpwProcessSample *process = spw_snapshot_find_process (snapshot, runner->pid);
      gboolean is_there =
          process != NULL && spw_process_sample_has_start (process, runner->start_ticks);

      spw_monitor_set_need (self->monitor, runner->pid,
                            is_there ? follow_runner (self, runner, snapshot) : SPW_UNKNOWN);
      if (!is_there)
        g_ptr_array_remove_index_fast (self->runners, i - 1);
    }

  for (guint i = 0; i < snapshot->devices->len; i++)
    find_runners (self, snapshot->devices->pdata[i]);
}
