/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-track.h"

#include "history/spw-bucket.h"
#include "snapshot/spw-apps.h"
#include "snapshot/spw-slots.h"

/* A job may have worked in a longer time without samples. */
#define MAX_IDLE_GAP_MS (2 * SPW_MINUTE_MS)

/* A job that has just lost half of its memory may be ending, for up to this long. */
#define TEARDOWN_S 10

#define SHARE_AT(shares, index) (&g_array_index (shares, SpwJobShare, index))

static SpwJobTrack *
create_track (SpwJobRecord *record)
{
  SpwJobTrack *self = g_new (SpwJobTrack, 1);

  *self = (SpwJobTrack){ .record = record,
                         .job = record->job,
                         .noted_ms = record->end_ms,
                         .baseline = spw_job_baseline_parse (record->baseline) };
  return self;
}

SpwJobTrack *
spw_job_track_new (gint64 job, gint64 time_ms)
{
  SpwJobRecord *record = spw_job_record_new ();

  record->job = job;
  record->state = g_strdup (SPW_JOB_RUNNING);
  record->begin_ms = record->end_ms = time_ms;
  record->gpu_ms = 0;
  return create_track (record);
}

SpwJobTrack *
spw_job_track_new_from_record (const SpwJobRecord *record)
{
  SpwJobTrack *self = create_track (spw_job_record_copy (record));

  self->is_adopted = TRUE;
  return self;
}

void
spw_job_track_free (SpwJobTrack *self)
{
  spw_job_record_unref (self->record);
  g_strfreev (self->slots);
  g_hash_table_unref (self->baseline);
  g_free (self);
}

static void
set_text (char **member, const char *text)
{
  if (g_strcmp0 (*member, text) == 0)
    return;

  g_free (*member);
  *member = g_strdup (text);
}

/* @words is nullable. */
static gboolean
has_word (GStrv words, const char *word)
{
  return words != NULL && g_strv_contains ((const char *const *) words, word);
}

/* Adds @slot to the job's own, and what the others hold there to its baseline, unless an earlier
 * watcher has. */
static void
enter_slot (SpwJobTrack *self, const SpwDeviceSample *slot, const GArray *shares)
{
  SpwJobRecord *record = self->record;
  const char *gpu = spw_slot_get_card (slot)->id;
  gboolean is_new = !self->is_adopted || !has_word (record->gpus, gpu);

  spw_words_add (&self->slots, slot->id);
  spw_words_add (&record->gpus, gpu);
  for (guint i = 0; is_new && i < shares->len; i++)
    if (SHARE_AT (shares, i)->slot == slot && SHARE_AT (shares, i)->job != self->job)
      spw_job_baseline_add (self->baseline, SHARE_AT (shares, i));

  g_free (record->baseline);
  record->baseline = spw_job_baseline_to_string (self->baseline);
}

/* Among the others on the slots that the job is on now. */
static void
find_grower (SpwJobTrack *self, const GArray *shares)
{
  SpwJobRecord *record = self->record;
  g_autoptr (GPtrArray) slots = g_ptr_array_new (), others = g_ptr_array_new ();
  const SpwProcessSample *grower;

  for (guint i = 0; i < shares->len; i++)
    if (SHARE_AT (shares, i)->job == self->job)
      g_ptr_array_add (slots, (gpointer) SHARE_AT (shares, i)->slot);
  for (guint i = 0; i < shares->len; i++)
    if (SHARE_AT (shares, i)->job != self->job &&
        g_ptr_array_find (slots, SHARE_AT (shares, i)->slot, NULL))
      g_ptr_array_add (others, SHARE_AT (shares, i));

  grower = spw_job_baseline_find_grower (self->baseline, others, &record->grew);
  set_text (&record->grower_label, grower != NULL ? grower->label : NULL);
  set_text (&record->grower_user, grower != NULL ? grower->user : NULL);
  record->grower_uid = grower != NULL ? grower->uid : SPW_UNKNOWN;
  record->grower_pid = grower != NULL ? grower->pid : SPW_UNKNOWN;
}

/* A process that is exiting may have lost its names. */
static void
take_names (SpwJobRecord *record, const SpwProcessSample *process)
{
  if (record->label != NULL && process->name == NULL)
    return;

  record->pid = process->pid;
  record->start_ticks = process->start_ticks;
  record->uid = process->uid;
  set_text (&record->user, process->user);
  set_text (&record->label, process->label);
  set_text (&record->workload, process->workload);
}

/* A server is meant to keep its model loaded. */
static gboolean
is_hoarding (const SpwSnapshot *snapshot, const SpwJobShare *share)
{
  const SpwProcessSample *app = share->largest->app;

  return share->slot->capacity > 0 && share->held >= share->slot->capacity / 10 &&
         !spw_process_sample_is (app, "model") && spw_app_find_model (app, snapshot) == NULL &&
         !spw_app_is_compositor (app) && !spw_app_reserves_by_plan (app);
}

static gboolean
is_run_by_ollama (const SpwProcessSample *app, const SpwSnapshot *snapshot)
{
  const SpwModelSample *model = spw_app_find_model (app, snapshot);
  const SpwServerSample *server =
      model != NULL ? spw_snapshot_find_server (snapshot, model->server) : NULL;

  return server != NULL && g_strcmp0 (server->kind, "ollama") == 0;
}

/* The job's shares of one sample, added up. */
typedef struct
{
  const SpwJobShare *largest;
  const SpwDeviceSample *fullest;
  gint64 held;
  gint64 idle_s;
  guint n_gpus;
  guint n_busy;
  gboolean is_at_rest;
  gboolean has_load;
  gboolean is_hoarding;
} Sum;

static Sum
add_up (SpwJobTrack *self, const SpwSnapshot *snapshot, const GArray *shares)
{
  Sum sum = { .idle_s = G_MAXINT64, .is_at_rest = TRUE, .has_load = TRUE };

  for (guint i = 0; i < shares->len; i++)
    {
      const SpwJobShare *share = SHARE_AT (shares, i);

      if (share->job != self->job)
        continue;

      if (!has_word (self->slots, share->slot->id))
        enter_slot (self, share->slot, shares);
      if (sum.largest == NULL || share->held > sum.largest->held)
        sum.largest = share;
      if (sum.fullest == NULL || share->slot->free < sum.fullest->free)
        sum.fullest = share->slot;

      sum.held = spw_size_add (sum.held, share->held);
      sum.idle_s = MIN (sum.idle_s, share->idle_s);
      sum.n_gpus++;
      sum.n_busy += share->is_busy;
      sum.is_at_rest &= share->is_at_rest;
      sum.has_load &= share->has_load;
      sum.is_hoarding |= share->is_at_rest && is_hoarding (snapshot, share);
    }

  return sum;
}

/* The time since the sample before. A suspend does not count, but a time without a watcher does. */
static gint64
measure_step (const SpwJobTrack *self, const SpwSnapshot *snapshot)
{
  if (self->is_adopted)
    return MAX (spw_snapshot_get_time_ms (snapshot) - self->record->end_ms, 0);
  if (!self->has_been_seen ||
      snapshot->boottime_s - self->seen_s > fmax (60, 3 * snapshot->interval_s))
    return 0;

  return (gint64) round (fmax (snapshot->boottime_s - self->seen_s, 0) * 1000);
}

/* A load takes two samples to show, so a new watcher's first ones leave the idle time as it is. */
static void
count_time (SpwJobTrack *self, const Sum *sum, gint64 step_ms)
{
  SpwJobRecord *record = self->record;
  gint64 told_ms = spw_size_scale (sum->idle_s, 1000);

  record->gpu_ms = spw_size_add (record->gpu_ms, step_ms * sum->n_gpus);
  if (sum->has_load && (!self->is_adopted || step_ms <= MAX_IDLE_GAP_MS))
    record->busy_ms = spw_size_add (record->busy_ms, step_ms * sum->n_busy);

  if (self->is_adopted && step_ms > MAX_IDLE_GAP_MS)
    record->idle_ms = SPW_UNKNOWN;
  if (sum->is_at_rest)
    record->idle_ms = spw_is_known (record->idle_ms) ? record->idle_ms + step_ms : MAX (told_ms, 0);
  else if (sum->has_load)
    record->idle_ms = 0;
  else if (!self->is_adopted)
    record->idle_ms = SPW_UNKNOWN;
}

static void
take_figures (SpwJobTrack *self, const Sum *sum, const GArray *shares)
{
  SpwJobRecord *record = self->record;

  take_names (record, sum->largest->largest);
  find_grower (self, shares);
  record->held = sum->held;
  record->peak = MAX (record->peak, sum->held);
  record->free = sum->fullest->free;
  for (guint i = 0; record->gpus[i] != NULL; i++)
    if (g_str_equal (record->gpus[i], spw_slot_get_card (sum->fullest)->id))
      record->fullest = i;
}

/* @shares are all of @snapshot, and include one of the job's. What a job frees as it ends says
 * nothing of why it ends, so its figures stay as they were before. */
void
spw_job_track_follow (SpwJobTrack *self, const SpwSnapshot *snapshot, const GArray *shares)
{
  SpwJobRecord *record = self->record;
  Sum sum = add_up (self, snapshot, shares);

  g_return_if_fail (sum.largest != NULL && sum.fullest != NULL);

  count_time (self, &sum, measure_step (self, snapshot));
  record->end_ms = MAX (spw_snapshot_get_time_ms (snapshot), record->begin_ms);
  if (self->is_adopted || sum.held > record->held / 2 ||
      snapshot->boottime_s - self->whole_s > TEARDOWN_S)
    {
      take_figures (self, &sum, shares);
      self->whole_s = snapshot->boottime_s;
    }

  self->is_hoarding = sum.is_hoarding;
  self->is_ollamas |= is_run_by_ollama (sum.largest->largest->app, snapshot);
  self->seen_s = snapshot->boottime_s;
  self->has_been_seen = TRUE;
  self->is_adopted = FALSE;
}
