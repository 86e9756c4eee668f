/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/spw-job-list.h"

#include "history/store/spw-store-lock.h"
#include "history/store/spw-store.h"
#include "snapshot/spw-jobs.h"
#include "snapshot/spw-slots.h"

/* A watcher awaits an exit status for 5 s. */
#define PATIENCE_US (7 * G_TIME_SPAN_SECOND)

/* A job that still runs is added at the finish. */
static void
news_cb (gpointer user_data, SpwJobRecord *record, SpwJobNews news)
{
  SpwJobList *self = user_data;

  if (news == SPW_JOB_EXITED || news == SPW_JOB_WAS_MISSED || self->tracker == NULL)
    g_ptr_array_add (self->records, spw_job_record_ref (record));
}

void
spw_job_list_init (SpwJobList *self)
{
  *self = (SpwJobList){ spw_job_tracker_new (news_cb, self), spw_job_records_new () };
}

void
spw_job_list_clear (SpwJobList *self)
{
  g_clear_pointer (&self->tracker, spw_job_tracker_free);
  g_ptr_array_unref (self->records);
}

static gboolean
is_absent (const SpwJobRecord *record, const SpwSnapshot *snapshot)
{
  return spw_snapshot_find_process (snapshot, record->pid) == NULL &&
         spw_job_find (snapshot, record->job) == NULL;
}

/* The store is read after the sample was taken. */
static gboolean
is_newer (const SpwJobRecord *record, const SpwSnapshot *snapshot)
{
  return record->end_ms > spw_snapshot_get_time_ms (snapshot);
}

/* A job that has only just gone from @snapshot is about to get its last figures and its status from
 * the watcher, as in `train.py || spillwayctl jobs`. */
static void
wait_for_watcher (sqlite3 *db, const char *path, const SpwSnapshot *snapshot)
{
  gint64 deadline_us = g_get_monotonic_time () + PATIENCE_US;

  while (spw_store_is_kept (path) && g_get_monotonic_time () < deadline_us)
    {
      g_autoptr (GPtrArray) running = spw_job_records_new ();
      gboolean is_behind = FALSE;

      spw_store_read_running_jobs (db, running, NULL);
      for (guint i = 0; i < running->len; i++)
        is_behind |=
            is_absent (running->pdata[i], snapshot) && !is_newer (running->pdata[i], snapshot);
      if (!is_behind || spw_snapshot_has_stale_processes (snapshot))
        return;

      g_usleep (PATIENCE_US / 100);
    }
}

/* Call it before the tracker gets @snapshot, which tells what has become of the jobs that were
 * running. */
gboolean
spw_job_list_read_store (SpwJobList *self,
                         const char *path,
                         const SpwSnapshot *snapshot,
                         const SpwJobQuery *query,
                         GError **error)
{
  g_autoptr (sqlite3) db = spw_store_open_to_read (path, error);
  g_autoptr (GPtrArray) stored = spw_job_records_new (), running = spw_job_records_new ();

  if (db == NULL)
    return FALSE;

  wait_for_watcher (db, path, snapshot);
  if (!spw_store_begin_reading (db, error) || !spw_store_read_jobs (db, query, stored, error) ||
      !spw_store_read_running_jobs (db, running, error))
    return FALSE;

  for (guint i = 0; i < stored->len; i++)
    if (spw_job_record_is (stored->pdata[i], SPW_JOB_ENDED))
      g_ptr_array_add (self->records, spw_job_record_ref (stored->pdata[i]));
  for (guint i = 0; i < running->len; i++)
    if (is_absent (running->pdata[i], snapshot) && is_newer (running->pdata[i], snapshot))
      g_ptr_array_add (self->records, spw_job_record_ref (running->pdata[i]));
    else
      spw_job_tracker_adopt (self->tracker, running->pdata[i]);

  self->dropped = spw_store_read_dropped_jobs (db, query);
  return TRUE;
}

static SpwJobRecord *
create_waiter (const SpwClaim *claim, gint64 place, gint64 now_ms, gint64 clock_us)
{
  SpwJobRecord *record = spw_job_record_new ();

  record->state = g_strdup (SPW_JOB_WAITING);
  record->begin_ms = now_ms - CLAMP ((clock_us - claim->since_us) / 1000, 0, now_ms);
  record->end_ms = now_ms;
  record->pid = claim->pid;
  record->uid = claim->uid;
  record->user = g_strdup (claim->user);
  record->label = g_strdup (claim->label);
  record->held = claim->size;
  record->place = place;
  return record;
}

/* A claim has a record for each GPU that it could take. A recording has only the clock that runs on
 * through a suspend. */
static void
add_waiters (SpwJobList *self, const SpwSnapshot *snapshot, gboolean is_live)
{
  gint64 clock_us =
      is_live ? g_get_monotonic_time () : (gint64) (snapshot->boottime_s * G_USEC_PER_SEC);
  SpwJobRecord *record = NULL;

  for (guint i = 0; i < snapshot->claims->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (snapshot->claims, i);
      const SpwDeviceSample *slot = spw_slot_find (snapshot, claim->gpu);

      if (!spw_claim_is (claim, SPW_CLAIM_WAITING))
        continue;
      if (record == NULL || spw_claim_compare (snapshot->claims->pdata[i - 1], claim) != 0)
        {
          record = create_waiter (claim, record != NULL ? record->place + 1 : 1,
                                  spw_snapshot_get_time_ms (snapshot), clock_us);
          g_ptr_array_add (self->records, record);
        }

      spw_words_add (&record->gpus, slot != NULL ? spw_slot_get_card (slot)->id : claim->gpu);
    }
}

/* The queue comes in its order, then what runs with the largest first, and then what has ended. */
static int
compare_records (gconstpointer a, gconstpointer b)
{
  const SpwJobRecord *first = *(SpwJobRecord *const *) a, *second = *(SpwJobRecord *const *) b;
  int by_state = g_strcmp0 (second->state, first->state);

  if (by_state != 0)
    return by_state;
  if (spw_is_known (first->place))
    return (first->place > second->place) - (first->place < second->place);
  if (spw_job_record_is (first, SPW_JOB_RUNNING))
    return (first->held < second->held) - (first->held > second->held);

  return (first->end_ms < second->end_ms) - (first->end_ms > second->end_ms);
}

/* Of a job that no watcher has recorded, only the start of its process is known. */
static void
date_back (SpwJobRecord *record, const SpwSnapshot *snapshot)
{
  const SpwProcessSample *process = spw_snapshot_find_process (snapshot, record->pid);

  if (process != NULL && spw_job_record_is (record, SPW_JOB_RUNNING))
    record->begin_ms =
        MAX (record->begin_ms - MAX (spw_size_scale (process->elapsed_s, 1000), 0), 0);
}

/* Leaves in the records those that @query asks for, in order. @last is the last sample. */
void
spw_job_list_finish (SpwJobList *self,
                     const SpwSnapshot *last,
                     gboolean is_live,
                     const SpwJobQuery *query)
{
  g_autoptr (SpwJobTracker) tracker = g_steal_pointer (&self->tracker);

  spw_job_tracker_flush (tracker);
  add_waiters (self, last, is_live);
  for (guint i = self->records->len; i > 0; i--)
    {
      SpwJobRecord *record = g_ptr_array_index (self->records, i - 1);

      if (is_live && record->gpu_ms == 0)
        date_back (record, last);
      if (!spw_job_record_matches (record, query))
        g_ptr_array_remove_index_fast (self->records, i - 1);
    }

  g_ptr_array_sort (self->records, compare_records);
}
