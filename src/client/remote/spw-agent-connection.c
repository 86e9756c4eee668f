/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/remote/spw-agent-connection.h"

#include "client/recordings/spw-line-reader.h"
#include "client/recordings/spw-worker.h"
#include "client/remote/spw-agent-calls.h"
#include "client/remote/spw-agent-protocol.h"
#include "snapshot/spw-json.h"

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

  gboolean has_greeted; /* an older agent does not, and takes no actions while it watches */
  SpwAgentCalls *calls;
};

/* A line of the agent's. At the end of its output both are NULL. */
typedef struct
{
  SpwSnapshot *snapshot;
  char *reply;
} Message;

static guint snapshot_signal;
static guint ended_signal;

G_DEFINE_FINAL_TYPE (SpwAgentConnection, spw_agent_connection, G_TYPE_OBJECT)

static void read_message (SpwAgentConnection *self);

/* No signal is emitted afterwards. */
void
spw_agent_connection_stop (SpwAgentConnection *self)
{
  g_cancellable_cancel (self->cancellable);
  g_output_stream_close (g_subprocess_get_stdin_pipe (self->process), NULL, NULL);
  g_subprocess_force_exit (self->process);
  spw_agent_calls_abandon (self->calls);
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
message_free (Message *message)
{
  g_clear_pointer (&message->snapshot, spw_snapshot_unref);
  g_free (message->reply);
  g_free (message);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Message, message_free)

static void
read_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  SpwAgentConnection *self = data;
  g_autoptr (Message) message = g_new0 (Message, 1);
  GError *error = NULL;

  while (message->snapshot == NULL && message->reply == NULL && error == NULL)
    {
      g_autofree char *line = spw_line_reader_next (self->lines, cancellable, &error);

      if (line == NULL)
        break;

      if (spw_agent_line_is_reply (line))
        message->reply = g_steal_pointer (&line);
      else if (*line == '{' || self->noise_left == 0)
        message->snapshot = spw_snapshot_from_json (line, strlen (line), &error);
      self->noise_left = message->snapshot != NULL ? 0 : MAX (self->noise_left, 1) - 1;

      /* Half a line is the last of a child that has died, and its end tells more than that. */
      if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
        g_clear_error (&error);
    }

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_pointer (task, g_steal_pointer (&message), (GDestroyNotify) message_free);
}

static void
take_reply (SpwAgentConnection *self, const char *line)
{
  GError *error = NULL;
  SpwOutcome outcome;
  gint64 id;

  if (!spw_agent_reply_parse (line, &id, &outcome, &error))
    return;

  self->has_greeted |= id == SPW_AGENT_GREETING_ID;
  spw_agent_calls_finish (self->calls, id, outcome, error);
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwAgentConnection *self = SPW_AGENT_CONNECTION (source);
  g_autoptr (GError) error = NULL;
  g_autoptr (Message) message = g_task_propagate_pointer (G_TASK (result), &error);

  if (g_cancellable_is_cancelled (self->cancellable))
    return;

  if (message == NULL)
    spw_agent_connection_abort (self, error->message);
  else if (message->reply != NULL)
    {
      read_message (self);
      take_reply (self, message->reply);
    }
  else if (message->snapshot != NULL)
    {
      g_string_truncate (self->complaint, 0);
      read_message (self);
      g_signal_emit (self, snapshot_signal, 0, message->snapshot);
    }
  else
    close_one (self);
}

static void
read_message (SpwAgentConnection *self)
{
  g_autoptr (GTask) task = spw_worker_task_new (self, self->cancellable, read_cb);

  g_task_set_source_tag (task, read_message);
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

/* Sends @action, and returns a SpwOutcome through @task. FALSE if this agent takes none. */
gboolean
spw_agent_connection_act (SpwAgentConnection *self, const SpwAction *action, GTask *task)
{
  guint deadline_s = spw_action_kind_get_type (action->kind)->deadline_s;
  g_autofree char *request = NULL;

  if (!self->has_greeted)
    return FALSE;

  request = spw_agent_request_format_action (
      action, spw_agent_calls_add (self->calls, deadline_s, task), NULL);
  spw_agent_connection_send (self, request);
  return TRUE;
}

static void
spw_agent_connection_finalize (GObject *object)
{
  SpwAgentConnection *self = SPW_AGENT_CONNECTION (object);

  spw_agent_calls_free (self->calls);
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
  self->calls = spw_agent_calls_new ();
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
  read_message (self);
  g_input_stream_read_bytes_async (g_subprocess_get_stderr_pipe (process), MAX_COMPLAINT,
                                   G_PRIORITY_DEFAULT, self->cancellable, complaint_cb,
                                   g_object_ref (self));
  g_subprocess_wait_async (process, NULL, exited_cb, g_object_ref (self));
  return self;
}
