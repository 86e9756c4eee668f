/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/remote/spw-agent-connection.h"

#include "snapshot/spw-json.h"
#include "util/spw-line-reader.h"
#include "util/spw-worker.h"

#define MAX_COMPLAINT 4096

/* A login script may print before the command runs. */
#define MAX_LINES_OF_NOISE 100

struct _SpwAgentConnection
{
  GObject parent_instance;

  GSubprocess *process;
  GCancellable *cancellable; /* cancelled once it has ended */
  SpwLineReader *lines;      /* this and the next belong to the task in flight */
  guint noise_left;
  GString *complaint;
  guint n_open; /* of its output, its errors and its life */
};

static guint snapshot_signal;
static guint ended_signal;

G_DEFINE_FINAL_TYPE (SpwAgentConnection, spw_agent_connection, G_TYPE_OBJECT)

static void read_snapshot (SpwAgentConnection *self);

/* No signal is emitted afterwards. */
void
spw_agent_connection_stop (SpwAgentConnection *self)
{
  g_cancellable_cancel (self->cancellable);
  g_output_stream_close (g_subprocess_get_stdin_pipe (self->process), NULL, NULL);
  g_subprocess_force_exit (self->process);
}

/* Stops it, and emits ::ended with @reason. */
void
spw_agent_connection_abort (SpwAgentConnection *self, const char *reason)
{
  spw_agent_connection_stop (self);
  g_signal_emit (self, ended_signal, 0, -1, reason);
}

static void
close_one (SpwAgentConnection *self)
{
  if (--self->n_open > 0 || g_cancellable_is_cancelled (self->cancellable))
    return;

  spw_agent_connection_stop (self);
  g_signal_emit (self, ended_signal, 0,
                 g_subprocess_get_if_exited (self->process)
                     ? g_subprocess_get_exit_status (self->process)
                     : 128 + g_subprocess_get_term_sig (self->process),
                 self->complaint->str);
}

static void
read_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  SpwAgentConnection *self = data;
  SpwSnapshot *snapshot = NULL;
  GError *error = NULL;

  while (snapshot == NULL && error == NULL)
    {
      g_autofree char *line = spw_line_reader_next (self->lines, cancellable, &error);

      if (line == NULL)
        break;
      if (*line == '{' || self->noise_left == 0)
        snapshot = spw_snapshot_from_json (line, strlen (line), &error);
      self->noise_left = snapshot != NULL ? 0 : MAX (self->noise_left, 1) - 1;

      /* Half a line is the last of a child that has died, and its end tells more than that. */
      if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
        g_clear_error (&error);
    }

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_pointer (task, snapshot,
                           snapshot != NULL ? (GDestroyNotify) spw_snapshot_unref : NULL);
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwAgentConnection *self = SPW_AGENT_CONNECTION (source);
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSnapshot) snapshot = g_task_propagate_pointer (G_TASK (result), &error);

  if (g_cancellable_is_cancelled (self->cancellable))
    return;

  if (error != NULL)
    spw_agent_connection_abort (self, error->message);
  else if (snapshot == NULL)
    close_one (self);
  else
    {
      g_string_truncate (self->complaint, 0);
      read_snapshot (self);
      g_signal_emit (self, snapshot_signal, 0, snapshot);
    }
}

static void
read_snapshot (SpwAgentConnection *self)
{
  g_autoptr (GTask) task = spw_worker_task_new (self, self->cancellable, read_cb);

  g_task_set_source_tag (task, read_snapshot);
  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, read_in_thread);
}

static void
complaint_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwAgentConnection) self = user_data;
  g_autoptr (GBytes) text =
      g_input_stream_read_bytes_finish (G_INPUT_STREAM (stream), result, NULL);

  if (text == NULL || g_bytes_get_size (text) == 0)
    {
      close_one (self);
      return;
    }

  g_string_append_len (self->complaint, g_bytes_get_data (text, NULL),
                       (gssize) g_bytes_get_size (text));
  g_string_erase (self->complaint, 0, MAX ((gssize) self->complaint->len - MAX_COMPLAINT, 0));
  g_input_stream_read_bytes_async (G_INPUT_STREAM (stream), MAX_COMPLAINT, G_PRIORITY_DEFAULT,
                                   self->cancellable, complaint_cb, g_object_ref (self));
}

static void
exited_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwAgentConnection) self = user_data;

  close_one (self);
}

/* A child that does not read is about to be given up anyway, so this never waits. */
void
spw_agent_connection_send (SpwAgentConnection *self, const char *request)
{
  g_pollable_output_stream_write_nonblocking (
      G_POLLABLE_OUTPUT_STREAM (g_subprocess_get_stdin_pipe (self->process)), request,
      strlen (request), NULL, NULL);
}

static void
spw_agent_connection_finalize (GObject *object)
{
  SpwAgentConnection *self = SPW_AGENT_CONNECTION (object);

  spw_line_reader_free (self->lines);
  g_object_unref (self->process);
  g_object_unref (self->cancellable);
  g_string_free (self->complaint, TRUE);

  G_OBJECT_CLASS (spw_agent_connection_parent_class)->finalize (object);
}

static void
spw_agent_connection_class_init (SpwAgentConnectionClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_agent_connection_finalize;

  snapshot_signal = g_signal_new ("snapshot", SPW_TYPE_AGENT_CONNECTION, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, SPW_TYPE_SNAPSHOT);
  ended_signal = g_signal_new ("ended", SPW_TYPE_AGENT_CONNECTION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                               NULL, G_TYPE_NONE, 2, G_TYPE_INT, G_TYPE_STRING);
}

static void
spw_agent_connection_init (SpwAgentConnection *self)
{
  self->cancellable = g_cancellable_new ();
  self->complaint = g_string_new (NULL);
  self->noise_left = MAX_LINES_OF_NOISE;
  self->n_open = 3;
}

/* It waits for its first request. Stop it before dropping it. */
SpwAgentConnection *
spw_agent_connection_new (const SpwAgentLauncher *launcher, GError **error)
{
  GSubprocess *process = spw_agent_launcher_spawn (launcher, "watch --json --stdin", error);
  SpwAgentConnection *self;

  if (process == NULL)
    return NULL;

  self = g_object_new (SPW_TYPE_AGENT_CONNECTION, NULL);
  self->process = process;
  self->lines = spw_line_reader_new (g_subprocess_get_stdout_pipe (process));
  read_snapshot (self);
  g_input_stream_read_bytes_async (g_subprocess_get_stderr_pipe (process), MAX_COMPLAINT,
                                   G_PRIORITY_DEFAULT, self->cancellable, complaint_cb,
                                   g_object_ref (self));
  g_subprocess_wait_async (process, NULL, exited_cb, g_object_ref (self));
  return self;
}
