/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-track.h"

#include "history/spw-bucket.h"
#include "snapshot/spw-apps.h"
#include "snapshot/spw-slots.h"
#include "snapshot/spw-verdict.h"

/* What a runtime takes of a GPU just to list it is less. */
#define LEAST_USE (32 * SPW_MIB)

/* A job may have worked in a longer time without samples. */
#define MAX_IDLE_GAP_MS (2 * SPW_MINUTE_MS)

#define SHARE_AT(shares, index) (&g_array_index (shares, SpwJobShare, index))

static GHashTable *
create_sizes (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, g_free);
}

static gint64
get_size (GHashTable *sizes, gint64 job)
{
  const gint64 *size = g_hash_table_lookup (sizes, GINT_TO_POINTER (job));

  return size != NULL ? *size : 0;
}

static void
add_size (GHashTable *sizes, gint64 job, gint64 size)
{
  gint64 sum = spw_size_add (get_size (sizes, job), size);

  g_hash_table_insert (sizes, GINT_TO_POINTER (job), g_memdup2 (&sum, sizeof sum));
}

static SpwJobTrack *
create_track (SpwJobRecord *record)
{
  SpwJobTrack *self = g_new0 (SpwJobTrack, 1);

  self->record = record;
  self->slots = g_new0 (char *, 1);
  self->baseline = create_sizes ();
  self->noted_ms = record->end_ms;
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

/* A record's baseline is "JOB SIZE JOB SIZE …". */
SpwJobTrack *
spw_job_track_new_from_record (const SpwJobRecord *record)
{
  SpwJobTrack *self = create_track (spw_job_record_copy (record));
  g_auto (GStrv) words = g_strsplit (record->baseline != NULL ? record->baseline : "", " ", -1);

  for (guint i = 0; words[i] != NULL && words[i + 1] != NULL; i += 2)
    add_size (self->baseline, g_ascii_strtoll (words[i], NULL, 10),
              CLAMP (g_ascii_strtoll (words[i + 1], NULL, 10), 0, SPW_SIZE_MAX));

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

/* Adds @slot to the job's own, and what the others hold there to its baseline. */
static void
enter_slot (SpwJobTrack *self, const SpwDeviceSample *slot, const GArray *shares)
{
  SpwJobRecord *record = self->record;
  g_autoptr (GString) text = g_string_new (record->baseline);

  spw_words_add (&self->slots, slot->id);
  spw_words_add (&record->gpus, spw_slot_get_card (slot)->id);
  for (guint i = 0; !self->is_adopted && i < shares->len; i++)
    {
      const SpwJobShare *other = SHARE_AT (shares, i);

      if (other->slot != slot || other->job == record->job || other->held < LEAST_USE)
        continue;

      add_size (self->baseline, other->job, other->held);
      g_string_append_printf (text, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " ", other->job,
                              other->held);
    }

  set_text (&record->baseline, text->str);
}

static gboolean
has_slot (const SpwJobTrack *self, const SpwDeviceSample *slot)
{
  return g_strv_contains ((const char *const *) self->slots, slot->id);
}

static void
find_grower (SpwJobTrack *self, const GArray *shares)
{
  SpwJobRecord *record = self->record;
  g_autoptr (GHashTable) sizes = create_sizes ();
  const SpwProcessSample *grower = NULL;

  record->grew = SPW_UNKNOWN;
  for (guint i = 0; i < shares->len; i++)
    {
      const SpwJobShare *other = SHARE_AT (shares, i);
      gint64 grew;

      if (other->job == record->job || other->held < LEAST_USE || !has_slot (self, other->slot))
        continue;

      add_size (sizes, other->job, other->held);
      grew = get_size (sizes, other->job) - get_size (self->baseline, other->job);
      if (grew >= SPW_NOTABLE_GROWTH && grew > record->grew)
        {
          record->grew = grew;
          grower = other->largest;
        }
    }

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
         !spw_app_is_compositor (app);
}

/* The job's shares of one sample, added up. */
typedef struct
{
  const SpwJobShare *largest;
  gint64 held;
  gint64 free;
  guint n_gpus;
  guint n_busy;
  gboolean is_at_rest;
  gboolean has_load;
} Sum;

static Sum
add_up (SpwJobTrack *self, const GArray *shares)
{
  Sum sum = { .free = SPW_UNKNOWN, .is_at_rest = TRUE, .has_load = TRUE };

  for (guint i = 0; i < shares->len; i++)
    {
      const SpwJobShare *share = SHARE_AT (shares, i);

      if (share->job != self->record->job)
        continue;

      sum.held = spw_size_add (sum.held, share->held);
      if (sum.largest == NULL || share->held > sum.largest->held)
        sum.largest = share;
      if (share->held >= LEAST_USE && !has_slot (self, share->slot))
        enter_slot (self, share->slot, shares);
      if (!has_slot (self, share->slot))
        continue;

      sum.n_gpus++;
      sum.n_busy += share->is_busy;
      sum.is_at_rest &= share->is_at_rest;
      sum.has_load &= share->has_load;
      if (!spw_is_known (sum.free) || share->slot->free < sum.free)
        sum.free = share->slot->free;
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
  gint64 told_ms = spw_size_scale (sum->largest->largest->idle_s, 1000);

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

/* @shares are all of @snapshot, and include one of the job's. */
void
spw_job_track_follow (SpwJobTrack *self, const SpwSnapshot *snapshot, const GArray *shares)
{
  SpwJobRecord *record = self->record;
  Sum sum = add_up (self, shares);

  g_return_if_fail (sum.largest != NULL);

  count_time (self, &sum, measure_step (self, snapshot));
  take_names (record, sum.largest->largest);
  find_grower (self, shares);
  record->end_ms = MAX (spw_snapshot_get_time_ms (snapshot), record->begin_ms);
  record->held = sum.held;
  record->peak = MAX (record->peak, sum.held);
  record->free = sum.free;

  self->is_hoarding = sum.is_at_rest && is_hoarding (snapshot, sum.largest);
  self->seen_s = snapshot->boottime_s;
  self->has_been_seen = TRUE;
  self->is_adopted = FALSE;
}
