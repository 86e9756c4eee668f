/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-tracker.h"

#include <signal.h>

#include "history/spw-bucket.h"
#include "history/spw-job-track.h"
#include "snapshot/spw-jobs.h"

#define IDLE_AFTER_MS (30 * SPW_MINUTE_MS)
#define NOTE_EVERY_MS 30000

/* More would take too long, since each is compared with all the others. */
#define MAX_TRACKS 256

struct _SpwJobTracker
{
  SpwJobFunc func;
  gpointer user_data;
  GPtrArray *tracks;  /* of SpwJobTrack, oldest first */
  GPtrArray *leaving; /* likewise: those that hold nothing, and whose status is awaited */
  double previous_s;
};

static GPtrArray *
create_tracks (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) spw_job_track_free);
}

SpwJobTracker *
spw_job_tracker_new (SpwJobFunc func, gpointer user_data)
{
  SpwJobTracker *self = g_new (SpwJobTracker, 1);

  *self = (SpwJobTracker){ func, user_data, create_tracks (), create_tracks () };
  return self;
}

void
spw_job_tracker_free (SpwJobTracker *self)
{
  g_ptr_array_unref (self->tracks);
  g_ptr_array_unref (self->leaving);
  g_free (self);
}

/* Goes on with the @record of a job that an earlier watcher saw running. Call it before the first
 * sample. */
void
spw_job_tracker_adopt (SpwJobTracker *self, const SpwJobRecord *record)
{
  g_ptr_array_add (self->tracks, spw_job_track_new_from_record (record));
}

static void
end_track (SpwJobTracker *self, SpwJobTrack *track)
{
  spw_job_record_end (track->record);
  self->func (self->user_data, track->record,
              track->is_adopted ? SPW_JOB_WAS_MISSED : SPW_JOB_EXITED);
}

/* Gives the job its status, and returns whether one may still come. It is that of its largest
 * process. But a launcher kills the other workers of one that has failed, so another's status of
 * its own goes before a signal, and another's crash before a stop. */
static gboolean
take_status (SpwJobTrack *track, const SpwSnapshot *snapshot)
{
  SpwJobRecord *record = track->record;
  gboolean is_awaited = FALSE;
  gint64 failure = SPW_UNKNOWN, crash = SPW_UNKNOWN;

  for (guint i = 0; i < snapshot->exits->len; i++)
    {
      const SpwExitSample *exit = g_ptr_array_index (snapshot->exits, i);

      if (exit->pid == record->pid)
        {
          is_awaited = !spw_is_known (exit->status);
          record->exit_status = exit->status;
        }
      else if (exit->job == track->job && exit->status > 0 && exit->status <= SPW_SIGNAL_STATUS)
        failure = exit->status;
      else if (exit->job == track->job && spw_status_is_failure (exit->status))
        crash = exit->status;
    }

  if (record->exit_status > SPW_SIGNAL_STATUS && spw_is_known (failure))
    record->exit_status = failure;
  else if (spw_job_record_was_stopped (record) && spw_is_known (crash))
    record->exit_status = crash;

  /* That is how Ollama unloads. */
  if (track->is_ollamas && record->exit_status == SPW_SIGNAL_STATUS + SIGKILL)
    record->exit_status = SPW_UNKNOWN;

  return is_awaited;
}

static void
follow_leaving (SpwJobTracker *self, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < self->leaving->len;)
    {
      SpwJobTrack *track = g_ptr_array_index (self->leaving, i);

      if (take_status (track, snapshot))
        {
          i++;
          continue;
        }

      end_track (self, track);
      g_ptr_array_remove_index (self->leaving, i);
    }
}

/* What each job holds on all GPUs, as job → gint64. */
static GHashTable *
sum_by_job (const GArray *shares)
{
  GHashTable *sums = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (guint i = 0; i < shares->len; i++)
    {
      const SpwJobShare *share = &g_array_index (shares, SpwJobShare, i);
      const gint64 *before = g_hash_table_lookup (sums, GINT_TO_POINTER (share->job));
      gint64 sum = spw_size_add (before != NULL ? *before : 0, share->held);

      g_hash_table_insert (sums, GINT_TO_POINTER (share->job), g_memdup2 (&sum, sizeof sum));
    }

  return sums;
}

/* Whether @process, which is nullable, was there when the job of @record was last seen. */
static gboolean
is_older (const SpwProcessSample *process, const SpwJobRecord *record, const SpwSnapshot *snapshot)
{
  return process != NULL && spw_size_scale (process->elapsed_s + 1, 1000) >=
                                spw_snapshot_get_time_ms (snapshot) - record->end_ms;
}

/* Takes the job of @track out of the @untracked, if it is there. It follows its largest process
 * into a job of another number. While nobody watched, a PID may have gone to another process. */
static gboolean
claim_job (SpwJobTrack *track, const SpwSnapshot *snapshot, GHashTable *untracked)
{
  const SpwProcessSample *process = spw_snapshot_find_process (snapshot, track->record->pid);

  if (process != NULL && spw_process_sample_has_start (process, track->record->start_ticks))
    track->job = process->job;
  else if (process != NULL || (track->is_adopted && !is_older (spw_job_find (snapshot, track->job),
                                                               track->record, snapshot)))
    return FALSE;

  return g_hash_table_remove (untracked, GINT_TO_POINTER (track->job));
}

/* A GPU that cannot be read lists no processes. */
static gboolean
is_out_of_sight (const SpwJobRecord *record, const SpwSnapshot *snapshot)
{
  for (guint i = 0; record->gpus != NULL && record->gpus[i] != NULL; i++)
    {
      const SpwDeviceSample *device = spw_snapshot_get_device (snapshot, record->gpus[i]);

      if (device != NULL && device->state >= SPW_STATE_STALLED)
        return TRUE;
    }

  return FALSE;
}

static void
follow (SpwJobTracker *self, SpwJobTrack *track, const SpwSnapshot *snapshot, const GArray *shares)
{
  SpwJobRecord *record = track->record;
  gboolean is_new = !track->has_been_seen && !track->is_adopted;
  SpwJobNews news = is_new ? SPW_JOB_BEGAN : SPW_JOB_WENT_ON;

  spw_job_track_follow (track, snapshot, shares);
  if (!is_new && track->is_hoarding && record->idle_ms >= IDLE_AFTER_MS &&
      record->was_told_idle <= 0)
    {
      record->was_told_idle = TRUE;
      news = SPW_JOB_FELL_IDLE;
    }
  if (news == SPW_JOB_WENT_ON && record->end_ms - track->noted_ms < NOTE_EVERY_MS)
    return;

  track->noted_ms = record->end_ms;
  self->func (self->user_data, record, news);
}

/* A job that was out of sight for a moment is the same job. */
static void
take_back (SpwJobTracker *self, GHashTable *sums)
{
  for (guint i = self->leaving->len; i > 0; i--)
    {
      SpwJobTrack *track = g_ptr_array_index (self->leaving, i - 1);

      if (!g_hash_table_contains (sums, GINT_TO_POINTER (track->job)))
        continue;

      track->record->exit_status = SPW_UNKNOWN;
      g_ptr_array_add (self->tracks, g_ptr_array_steal_index (self->leaving, i - 1));
    }
}

static void
begin_tracks (SpwJobTracker *self,
              const SpwSnapshot *snapshot,
              const GArray *shares,
              GHashTable *untracked)
{
  for (guint i = 0; i < shares->len && self->tracks->len < MAX_TRACKS; i++)
    {
      gint64 job = g_array_index (shares, SpwJobShare, i).job;
      const gint64 *held = g_hash_table_lookup (untracked, GINT_TO_POINTER (job));
      SpwJobTrack *track;

      if (held == NULL || *held < SPW_LEAST_JOB)
        continue;

      track = spw_job_track_new (job, spw_snapshot_get_time_ms (snapshot));
      g_hash_table_remove (untracked, GINT_TO_POINTER (job));
      g_ptr_array_add (self->tracks, track);
      follow (self, track, snapshot, shares);
    }
}

void
spw_job_tracker_update (SpwJobTracker *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GArray) shares = NULL;
  g_autoptr (GHashTable) untracked = NULL;

  if (spw_snapshot_is_starting (snapshot) || spw_snapshot_has_stale_processes (snapshot))
    return;

  /* Another boot begins, or another showing of a recording. */
  for (guint i = 0; snapshot->boottime_s < self->previous_s && i < self->tracks->len; i++)
    ((SpwJobTrack *) self->tracks->pdata[i])->is_adopted = TRUE;
  self->previous_s = snapshot->boottime_s;

  shares = spw_job_shares_list (snapshot);
  untracked = sum_by_job (shares);
  take_back (self, untracked);
  for (guint i = 0; i < self->tracks->len;)
    {
      SpwJobTrack *track = g_ptr_array_index (self->tracks, i);

      if (claim_job (track, snapshot, untracked))
        follow (self, track, snapshot, shares);
      else if (!is_out_of_sight (track->record, snapshot))
        {
          g_ptr_array_add (self->leaving, g_ptr_array_steal_index (self->tracks, i));
          continue;
        }
      i++;
    }

  follow_leaving (self, snapshot);
  begin_tracks (self, snapshot, shares, untracked);
}

/* For when no more samples come. It ends the jobs whose status was awaited, and tells of each that
 * still runs. */
void
spw_job_tracker_flush (SpwJobTracker *self)
{
  for (guint i = 0; i < self->leaving->len; i++)
    end_track (self, self->leaving->pdata[i]);
  g_ptr_array_set_size (self->leaving, 0);

  for (guint i = 0; i < self->tracks->len; i++)
    self->func (self->user_data, ((SpwJobTrack *) self->tracks->pdata[i])->record, SPW_JOB_WENT_ON);
}
