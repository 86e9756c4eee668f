/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-job-watch.h"

#include "history/spw-job-tracker.h"
#include "history/store/spw-store-path.h"
#include "history/store/spw-store.h"

/* The end of a smaller job is no event. */
#define LEAST_TOLD SPW_GIB

/* A disk that hangs must not keep the events back for longer. */
#define READ_PATIENCE_US (5 * G_TIME_SPAN_SECOND)

/* Ref-counted, since a read can outlast it. */
struct _SpwJobWatch
{
  SpwJobTracker *tracker;
  SpwHistory *history; /* borrowed; nullable */
  SpwJobEventFunc func;
  gpointer user_data;
  gint64 reading_since_us; /* 0 unless the last watcher's jobs are awaited */
};

static void
news_cb (gpointer user_data, SpwJobRecord *record, SpwJobNews news)
{
  SpwJobWatch *self = user_data;
  SpwEvent event = { .kind = news == SPW_JOB_EXITED ? SPW_EVENT_EXIT : SPW_EVENT_IDLE,
                     .device_id = record->gpus != NULL ? record->gpus[record->fullest] : NULL,
                     .job = record };
  gboolean was_crowded_out = news == SPW_JOB_EXITED && record->exit_status != 0 &&
                             !spw_job_record_was_stopped (record) && record->peak >= LEAST_TOLD &&
                             record->grower_label != NULL;

  if (self->history != NULL)
    spw_history_record_job (self->history, record, news != SPW_JOB_WENT_ON);
  if (event.device_id != NULL && (was_crowded_out || news == SPW_JOB_FELL_IDLE))
    self->func (self->user_data, event);
}

/* @history is nullable, and must last until the close. */
SpwJobWatch *
spw_job_watch_new (SpwHistory *history, SpwJobEventFunc func, gpointer user_data)
{
  SpwJobWatch *self = g_rc_box_new (SpwJobWatch);

  *self = (SpwJobWatch){ spw_job_tracker_new (news_cb, self), history, func, user_data };
  return self;
}

/* On a thread. A store that cannot be read has no jobs; its writer tells why. */
static void
read_running (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  g_autofree char *path = spw_store_path_find ();
  g_autoptr (sqlite3) db = spw_store_open_to_read (path, NULL);
  GPtrArray *records = spw_job_records_new ();

  if (db != NULL)
    spw_store_read_running_jobs (db, records, NULL);
  g_task_return_pointer (task, records, (GDestroyNotify) g_ptr_array_unref);
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwJobWatch *self = user_data;
  g_autoptr (GPtrArray) records = g_task_propagate_pointer (G_TASK (result), NULL);

  for (guint i = 0; self->reading_since_us != 0 && i < records->len; i++)
    spw_job_tracker_adopt (self->tracker, records->pdata[i]);

  self->reading_since_us = 0;
  g_rc_box_release (self);
}

/* Goes on with the jobs that this machine's store has as running. Call it before the first sample.
 */
void
spw_job_watch_resume (SpwJobWatch *self)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, read_cb, g_rc_box_acquire (self));

  self->reading_since_us = g_get_monotonic_time ();
  g_task_run_in_thread (task, read_running);
}

void
spw_job_watch_follow (SpwJobWatch *self, const SpwSnapshot *snapshot)
{
  if (self->reading_since_us != 0 &&
      g_get_monotonic_time () - self->reading_since_us < READ_PATIENCE_US)
    return;

  self->reading_since_us = 0;
  spw_job_tracker_update (self->tracker, snapshot);
}

/* Stores how far each job has come, and frees @self. */
void
spw_job_watch_close (SpwJobWatch *self)
{
  spw_job_tracker_flush (self->tracker);
  spw_job_tracker_free (self->tracker);
  self->reading_since_us = 0;
  g_rc_box_release (self);
}
