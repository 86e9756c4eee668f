/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sources/spw-replay-source.h"

#include "sources/spw-recording.h"

#define DEMO_URI "resource://" APP_PATH "/demo.jsonl.gz"

/* How long a gap in the recording, such as a night's suspend, takes to play. */
#define GAP_S 1.0

struct _SpwReplaySource
{
  SpwSource parent_instance;

  GFile *file;
  SpwPace pace;

  /* Set while playing. */
  SpwRecording *recording;
  GCancellable *cancellable;
  SpwSnapshot *next; /* read, and waiting for its time */
  double previous_s;
  guint timer_id;
};

G_DEFINE_FINAL_TYPE (SpwReplaySource, spw_replay_source, SPW_TYPE_SOURCE)

static void read_next (SpwReplaySource *self);

static void
emit_next (gpointer user_data)
{
  g_autoptr (SpwReplaySource) self = g_object_ref (user_data);
  g_autoptr (SpwSnapshot) snapshot = g_steal_pointer (&self->next);

  self->timer_id = 0;
  self->previous_s = snapshot->boottime_s;
  read_next (self);
  spw_source_emit_snapshot (SPW_SOURCE (self), snapshot);
}

static double
get_wait (SpwReplaySource *self)
{
  double interval_s = spw_source_get_interval (SPW_SOURCE (self));

  if (self->pace == SPW_PACE_QUICK || isnan (self->previous_s))
    return 0;
  if (!isnan (interval_s))
    return interval_s;
  if (!spw_snapshot_follows (self->next, self->previous_s))
    return GAP_S;

  return MIN (self->next->boottime_s - self->previous_s, SPW_INTERVAL_MAX_S);
}

static void
read_in_thread (GTask *task, gpointer source, gpointer recording, GCancellable *cancellable)
{
  GError *error = NULL;
  SpwSnapshot *snapshot = spw_recording_next (recording, cancellable, &error);

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_pointer (task, snapshot,
                           snapshot != NULL ? (GDestroyNotify) spw_snapshot_unref : NULL);
}

static void
read_ready_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwReplaySource *self = SPW_REPLAY_SOURCE (source);
  g_autoptr (GError) error = NULL;
  SpwSnapshot *snapshot = g_task_propagate_pointer (G_TASK (result), &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  self->next = snapshot;
  if (snapshot != NULL)
    self->timer_id = g_timeout_add_once ((guint) (get_wait (self) * 1000), emit_next, self);
  else
    spw_source_emit_ended (SPW_SOURCE (self), error);
}

static void
read_next (SpwReplaySource *self)
{
  g_autoptr (GTask) task = g_task_new (self, self->cancellable, read_ready_cb, NULL);

  g_task_set_source_tag (task, read_next);
  g_task_set_task_data (task, spw_recording_ref (self->recording),
                        (GDestroyNotify) spw_recording_unref);
  g_task_run_in_thread (task, read_in_thread);
}

static void
spw_replay_source_start (SpwSource *source, SpwPace pace)
{
  SpwReplaySource *self = SPW_REPLAY_SOURCE (source);

  self->pace = pace;
  self->recording = spw_recording_new (self->file);
  self->cancellable = g_cancellable_new ();
  self->previous_s = NAN;
  read_next (self);
}

static void
spw_replay_source_stop (SpwSource *source)
{
  SpwReplaySource *self = SPW_REPLAY_SOURCE (source);

  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_clear_pointer (&self->recording, spw_recording_unref);
  g_clear_pointer (&self->next, spw_snapshot_unref);
}

static void
spw_replay_source_finalize (GObject *object)
{
  g_object_unref (SPW_REPLAY_SOURCE (object)->file);

  G_OBJECT_CLASS (spw_replay_source_parent_class)->finalize (object);
}

static void
spw_replay_source_class_init (SpwReplaySourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_replay_source_finalize;
  SPW_SOURCE_CLASS (klass)->start = spw_replay_source_start;
  SPW_SOURCE_CLASS (klass)->stop = spw_replay_source_stop;
}

static void
spw_replay_source_init (SpwReplaySource *self)
{
}

/* @path is absolute. Whatever is wrong with the file comes with ::ended. */
SpwSource *
spw_replay_source_new (const char *path)
{
  SpwReplaySource *self = g_object_new (SPW_TYPE_REPLAY_SOURCE, NULL);

  self->file = g_vfs_get_file_for_path (g_vfs_get_local (), path);
  spw_source_describe (SPW_SOURCE (self), SPW_SOURCE_RECORDING, path);

  return SPW_SOURCE (self);
}

SpwSource *
spw_replay_source_new_demo (void)
{
  SpwReplaySource *self = g_object_new (SPW_TYPE_REPLAY_SOURCE, NULL);

  self->file = g_vfs_get_file_for_uri (g_vfs_get_local (), DEMO_URI);
  spw_source_describe (SPW_SOURCE (self), SPW_SOURCE_DEMO, NULL);

  return SPW_SOURCE (self);
}
