/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/recordings/spw-replay-source.h"

#include "client/recordings/spw-recording.h"
#include "client/recordings/spw-worker.h"

#define DEMO_URI "resource://" APP_PATH "/demo.jsonl.gz"

/* How long a gap in the recording, such as a night's suspend, takes to play. */
#define GAP_S 1.0

/* The rules and the graphs go by the last two minutes, so these many snapshots are rushed through
 * before the one that is wanted. */
#define LEAD_IN 130

struct _SpwReplaySource
{
  SpwSource parent_instance;

  GFile *file;
  SpwPace pace;
  gint64 length;   /* 0 while it is not known */
  gint64 position; /* of the next snapshot */
  gint64 wanted;   /* up to here there are no pauses */
  gboolean is_paused;
  gboolean has_ended;
  GHashTable *told; /* the warnings, which come again after a seek */

  /* Set while playing. */
  SpwRecording *recording;
  GCancellable *cancellable;
  SpwSnapshot *next; /* read, and waiting for its time */
  double previous_s;
  guint timer_id;
};

static guint moved_signal;

G_DEFINE_FINAL_TYPE (SpwReplaySource, spw_replay_source, SPW_TYPE_SOURCE)

static void read_next (SpwReplaySource *self);

static void
emit_next (gpointer user_data)
{
  g_autoptr (SpwReplaySource) self = g_object_ref (user_data);
  g_autoptr (SpwSnapshot) snapshot = g_steal_pointer (&self->next);

  self->timer_id = 0;
  self->previous_s = snapshot->boottime_s;
  self->position++;
  read_next (self);
  spw_source_emit_snapshot (SPW_SOURCE (self), snapshot, NULL);
  g_signal_emit (self, moved_signal, 0);
}

static double
get_wait (SpwReplaySource *self)
{
  double interval_s = spw_source_get_interval (SPW_SOURCE (self));

  if (self->pace != SPW_PACE_STEADY || self->position <= self->wanted || isnan (self->previous_s))
    return 0;
  if (!isnan (interval_s))
    return interval_s;
  if (!spw_snapshot_follows (self->next, self->previous_s))
    return GAP_S;

  return MIN (self->next->boottime_s - self->previous_s, SPW_INTERVAL_MAX_S);
}

static void
schedule (SpwReplaySource *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (self->next != NULL && (!self->is_paused || self->position <= self->wanted))
    self->timer_id = g_timeout_add_once ((guint) (get_wait (self) * 1000), emit_next, self);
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
tell_warnings (SpwReplaySource *self)
{
  char *warning;

  while ((warning = spw_recording_take_warning (self->recording)) != NULL)
    if (g_hash_table_add (self->told, warning))
      spw_source_emit_warning (SPW_SOURCE (self), warning);
}

static void
read_ready_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwReplaySource *self = SPW_REPLAY_SOURCE (source);
  g_autoptr (GError) error = NULL;
  SpwSnapshot *snapshot = g_task_propagate_pointer (G_TASK (result), &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  tell_warnings (self);
  self->next = snapshot;
  self->has_ended = snapshot == NULL;
  schedule (self);
  if (!self->has_ended)
    return;

  g_signal_emit (self, moved_signal, 0);
  spw_source_emit_ended (SPW_SOURCE (self), error);
}

static void
read_next (SpwReplaySource *self)
{
  g_autoptr (GTask) task = spw_worker_task_new (self, self->cancellable, read_ready_cb);

  g_task_set_source_tag (task, read_next);
  g_task_set_task_data (task, spw_recording_ref (self->recording),
                        (GDestroyNotify) spw_recording_unref);
  g_task_run_in_thread (task, read_in_thread);
}

static void
count_in_thread (GTask *task, gpointer source, gpointer file, GCancellable *cancellable)
{
  g_task_return_int (task, spw_recording_count (file, cancellable));
}

static void
counted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  gssize length = g_task_propagate_int (G_TASK (result), NULL);

  SPW_REPLAY_SOURCE (source)->length = MAX (length, 0);
  g_signal_emit (source, moved_signal, 0);
}

static void
play_from (SpwReplaySource *self, gint64 first, gint64 wanted)
{
  self->recording = spw_recording_new (self->file, first);
  self->cancellable = g_cancellable_new ();
  self->previous_s = NAN;
  self->position = first;
  self->wanted = wanted;
  self->has_ended = FALSE;
  read_next (self);
}

static void
spw_replay_source_start (SpwSource *source, SpwPace pace)
{
  SpwReplaySource *self = SPW_REPLAY_SOURCE (source);

  self->pace = pace;
  self->is_paused = FALSE;
  play_from (self, pace == SPW_PACE_QUICK ? -LEAD_IN : 0, 0);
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
  g_hash_table_unref (SPW_REPLAY_SOURCE (object)->told);

  G_OBJECT_CLASS (spw_replay_source_parent_class)->finalize (object);
}

static void
spw_replay_source_class_init (SpwReplaySourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_replay_source_finalize;
  SPW_SOURCE_CLASS (klass)->start = spw_replay_source_start;
  SPW_SOURCE_CLASS (klass)->stop = spw_replay_source_stop;

  moved_signal = g_signal_new ("moved", SPW_TYPE_REPLAY_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                               NULL, G_TYPE_NONE, 0);
}

static void
spw_replay_source_init (SpwReplaySource *self)
{
  self->told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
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

/* Finds the length, beside the playing. */
void
spw_replay_source_measure (SpwReplaySource *self)
{
  g_autoptr (GTask) task = spw_worker_task_new (self, NULL, counted_cb);

  g_task_set_source_tag (task, spw_replay_source_measure);
  g_task_set_task_data (task, g_object_ref (self->file), g_object_unref);
  g_task_run_in_thread (task, count_in_thread);
}

/* In snapshots; 0 until it is measured, and for a pipe. */
gint64
spw_replay_source_get_length (SpwReplaySource *self)
{
  return self->length;
}

/* Of the snapshot that is shown, or is about to be, from 0. */
gint64
spw_replay_source_get_position (SpwReplaySource *self)
{
  return MAX (self->position - 1, self->wanted);
}

void
spw_replay_source_seek (SpwReplaySource *self, gint64 position)
{
  if (self->length == 0)
    return;

  position = CLAMP (position, 0, self->length - 1);
  self->is_paused |= self->has_ended;
  spw_replay_source_stop (SPW_SOURCE (self));
  play_from (self, MAX (position - LEAD_IN, 0), position);
}

gboolean
spw_replay_source_is_playing (SpwReplaySource *self)
{
  return !self->is_paused && !self->has_ended;
}

/* One that has ended plays again from the start. */
void
spw_replay_source_set_playing (SpwReplaySource *self, gboolean is_playing)
{
  if (is_playing && self->has_ended)
    spw_source_start (SPW_SOURCE (self), SPW_PACE_STEADY);

  self->is_paused = !is_playing;
  schedule (self);
  g_signal_emit (self, moved_signal, 0);
}
