/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-connection.h"

#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "base/platform/spw-program.h"
#include "client/protocol/spw-channel.h"

#define MAX_LINE_BYTES (16u << 20)
#define MAX_COMPLAINT 4096

/* A login script may print before the agent runs. */
#define MAX_LINES_OF_NOISE 100

/* ssh may be asking for a password, and a vendor's library can be slow to start. */
#define LOGIN_PATIENCE_S 60
#define HOST_PATIENCE_S 10

/* How long the heartbeat may be missing. */
#define WATCHER_SILENCE_S 5
#define AGENT_SILENCE_S 8

/* The last part of any patience is a timer of its own. Otherwise a client that has been stopped
 * would blame the other end as soon as it woke. */
#define GRACE_MS 500

struct _SpwConnection
{
  GObject parent_instance;

  SpwChannel *channel;
  GCancellable *cancellable; /* cancelled once it is closed */
  gboolean has_greeted;
  guint patience_s; /* for the next line */
  guint timer_id;
  GHashTable *calls; /* id → Call */
  guint last_id;

  /* Only with an agent. */
  SpwAgentLauncher launcher;
  GSubprocess *process;
  GString *complaint;
  guint n_lines_of_noise;
  guint n_open; /* of its output, its errors and its life */
};

typedef struct
{
  SpwConnection *connection;
  guint id;
  GTask *task;
  guint timer_id;
} Call;

static guint message_signal;
static guint ended_signal;

G_DEFINE_FINAL_TYPE (SpwConnection, spw_connection, G_TYPE_OBJECT)
G_DEFINE_QUARK (spw_connection_error, spw_connection_error)

/* Takes the call off the list, and returns its task. */
static GTask *
take_call (Call *call)
{
  GTask *task = call->task;

  g_clear_handle_id (&call->timer_id, g_source_remove);
  g_hash_table_remove (call->connection->calls, GUINT_TO_POINTER (call->id));
  return task;
}

static void
give_up_call (gpointer call)
{
  g_autoptr (GTask) task = take_call (call);

  g_task_return_new_error (
      task, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
      _ ("The machine did not answer, so it is not known whether this was done."));
}

/* Fails the calls that are open. No signal is emitted afterwards. */
void
spw_connection_close (SpwConnection *self)
{
  g_autoptr (GList) calls = g_hash_table_get_values (self->calls);

  if (g_cancellable_is_cancelled (self->cancellable))
    return;

  g_cancellable_cancel (self->cancellable);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  spw_channel_close (self->channel);
  if (self->process != NULL)
    g_subprocess_force_exit (self->process);

  for (const GList *item = calls; item != NULL; item = item->next)
    give_up_call (item->data);
}

static void
end (SpwConnection *self, SpwConnectionError code, const char *sentence)
{
  g_autoptr (SpwConnection) kept = g_object_ref (self);
  g_autoptr (GError) error = g_error_new_literal (SPW_CONNECTION_ERROR, code, sentence);

  spw_connection_close (kept);
  g_signal_emit (kept, ended_signal, 0, error);
}

/* @status is the agent's exit status, or -1. */
static void
end_because (SpwConnection *self, SpwConnectionError code, int status, const char *reason)
{
  g_autofree char *sentence = NULL;

  if (self->process != NULL)
    sentence = spw_agent_launcher_explain (&self->launcher, status, reason);
  else
    /* Translators: %s is the reason */
    sentence = g_strdup_printf (_ ("There is no connection to Spillway’s watcher (%s)."), reason);

  end (self, code, sentence);
}

static void
end_for_version (SpwConnection *self, gint64 version)
{
  const char *host = self->launcher.host != NULL ? self->launcher.host : g_get_host_name ();
  gboolean is_older = version < SPW_PROTOCOL_VERSION;
  g_autofree char *sentence = NULL;

  if (is_older)
    /* Translators: %s is a host's name */
    sentence =
        g_strdup_printf (_ ("Spillway on %s is older than this one. Upgrade it there."), host);
  else
    /* Translators: %s is a host's name */
    sentence = g_strdup_printf (
        _ ("The Spillway that runs on %s is newer than this one. Upgrade this one."), host);

  end (self, is_older ? SPW_CONNECTION_ERROR_OLDER : SPW_CONNECTION_ERROR_NEWER, sentence);
}

static void
silent_cb (gpointer user_data)
{
  SpwConnection *self = user_data;

  self->timer_id = 0;
  end_because (self, SPW_CONNECTION_ERROR_SILENT, -1, _ ("it does not answer"));
}

static void
nearly_silent_cb (gpointer user_data)
{
  SpwConnection *self = user_data;

  self->timer_id = g_timeout_add_once (GRACE_MS, silent_cb, self);
}

static void
expect_line (SpwConnection *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  self->timer_id = g_timeout_add_once (self->patience_s * 1000 - GRACE_MS, nearly_silent_cb, self);
}

/* Looks for the greeting. An agent that begins with a snapshot is from before there was one. */
static void
read_greeting (SpwConnection *self, const char *line)
{
  const char *greeting = strstr (line, "{\"protocol\":");
  g_autoptr (JsonNode) message =
      greeting != NULL ? spw_json_parse (greeting, strlen (greeting), NULL) : NULL;
  gint64 version = spw_message_get_count (message, "protocol");

  if (version == SPW_PROTOCOL_VERSION)
    {
      self->has_greeted = TRUE;
      self->patience_s = self->process != NULL ? AGENT_SILENCE_S : WATCHER_SILENCE_S;
      expect_line (self);
    }
  else if (message != NULL || g_str_has_prefix (line, "{\"format\":"))
    end_for_version (self, version);
  else if (++self->n_lines_of_noise > MAX_LINES_OF_NOISE)
    end_because (self, SPW_CONNECTION_ERROR_LOST, -1, _ ("This is not valid JSON"));
}

/* A reply that comes after its deadline is dropped. */
static void
finish_call (SpwConnection *self, gint64 id, JsonNode *reply)
{
  Call *call = g_hash_table_lookup (self->calls, GUINT_TO_POINTER (id));
  g_autoptr (GTask) task = call != NULL ? take_call (call) : NULL;
  g_autofree char *error = spw_json_read_text (spw_json_get_member (reply, "error"));

  if (task != NULL && error != NULL)
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_FAILED, "%s", error);
  else if (task != NULL)
    g_task_return_pointer (task, json_node_ref (reply), (GDestroyNotify) json_node_unref);
}

static void
line_cb (SpwConnection *connection, const char *line)
{
  g_autoptr (SpwConnection) self = g_object_ref (connection);
  g_autoptr (JsonNode) message = NULL;
  g_autoptr (GError) error = NULL;

  if (!self->has_greeted)
    {
      read_greeting (self, line);
      return;
    }

  expect_line (self);
  g_string_truncate (self->complaint, 0);
  message = spw_json_parse (line, strlen (line), &error);
  if (message == NULL)
    end_because (self, SPW_CONNECTION_ERROR_LOST, -1, error->message);
  else if (spw_is_known (spw_message_get_count (message, "reply")))
    finish_call (self, spw_message_get_count (message, "reply"), message);
  else
    g_signal_emit (self, message_signal, 0, message);
}

/* An agent's end is explained only when its status and all of its complaints are there. */
static void
close_part (SpwConnection *self)
{
  const char *complaint = self->complaint->str;

  if (--self->n_open > 0 || g_cancellable_is_cancelled (self->cancellable))
    return;

  end_because (self,
               spw_agent_launcher_was_refused (complaint) ? SPW_CONNECTION_ERROR_REFUSED
                                                          : SPW_CONNECTION_ERROR_LOST,
               spw_subprocess_get_status (self->process), complaint);
}

static void
closed_cb (SpwConnection *self, const GError *error)
{
  if (error != NULL)
    end_because (self, SPW_CONNECTION_ERROR_LOST, -1, error->message);
  else if (self->process == NULL)
    end_because (self, SPW_CONNECTION_ERROR_LOST, -1, _ ("it has stopped"));
  else
    close_part (self);
}

static void
complaint_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwConnection) self = user_data;
  g_autoptr (GBytes) text =
      g_input_stream_read_bytes_finish (G_INPUT_STREAM (stream), result, NULL);

  if (text == NULL || g_bytes_get_size (text) == 0)
    {
      close_part (self);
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
  g_autoptr (SpwConnection) self = user_data;

  close_part (self);
}

/* Takes @message. It never waits. */
void
spw_connection_send (SpwConnection *self, GString *message)
{
  g_return_if_fail (SPW_IS_CONNECTION (self));

  spw_channel_send (self->channel, message);
}

static void
deadline_cb (gpointer call)
{
  ((Call *) call)->timer_id = 0;
  give_up_call (call);
}

/* Takes @request, and sends it with an id. With 0 for @deadline_s, the reply is waited for as long
 * as the connection lasts. */
void
spw_connection_call_async (SpwConnection *self,
                           GString *request,
                           guint deadline_s,
                           GAsyncReadyCallback callback,
                           gpointer user_data)
{
  Call *call = g_new (Call, 1);
  guint login_s = self->has_greeted ? 0 : self->patience_s;

  *call = (Call){ .connection = self,
                  .id = ++self->last_id,
                  .task = g_task_new (NULL, NULL, callback, user_data) };
  if (deadline_s > 0)
    call->timer_id = g_timeout_add_once ((login_s + deadline_s) * 1000, deadline_cb, call);
  g_hash_table_insert (self->calls, GUINT_TO_POINTER (call->id), call);

  spw_json_put_count (request, "id", call->id);
  spw_connection_send (self, request);
}

/* An error's message is a whole sentence. */
JsonNode *
spw_connection_call_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

static void
spw_connection_finalize (GObject *object)
{
  SpwConnection *self = SPW_CONNECTION (object);

  spw_connection_close (self);
  g_object_unref (self->channel);
  g_object_unref (self->cancellable);
  g_hash_table_unref (self->calls);
  spw_agent_launcher_clear (&self->launcher);
  g_clear_object (&self->process);
  g_string_free (self->complaint, TRUE);

  G_OBJECT_CLASS (spw_connection_parent_class)->finalize (object);
}

static void
spw_connection_class_init (SpwConnectionClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_connection_finalize;

  message_signal = g_signal_new ("message", SPW_TYPE_CONNECTION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  ended_signal = g_signal_new ("ended", SPW_TYPE_CONNECTION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
spw_connection_init (SpwConnection *self)
{
  self->cancellable = g_cancellable_new ();
  self->calls = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->complaint = g_string_new (NULL);
}

static SpwConnection *
create (int in_fd, int out_fd, guint greeting_patience_s)
{
  SpwConnection *self = g_object_new (SPW_TYPE_CONNECTION, NULL);

  self->channel = spw_channel_new (in_fd, out_fd, MAX_LINE_BYTES);
  self->patience_s = greeting_patience_s;
  g_signal_connect_swapped (self->channel, "line", G_CALLBACK (line_cb), self);
  g_signal_connect_swapped (self->channel, "closed", G_CALLBACK (closed_cb), self);

  /* Writing to an end that has gone must not kill us. */
  signal (SIGPIPE, SIG_IGN);
  spw_channel_send (self->channel, spw_message_new_greeting ());
  expect_line (self);

  return self;
}

/* Takes @fd. */
SpwConnection *
spw_connection_new_for_socket (int fd, guint greeting_patience_s)
{
  SpwConnection *self = create (fd, fd, greeting_patience_s);

  close (fd);
  return self;
}

/* Close it before dropping it, since it is kept alive while the agent runs. */
SpwConnection *
spw_connection_new_for_agent (const SpwAgentLauncher *launcher, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GSubprocess *process = spw_agent_launcher_spawn (launcher, &failure);
  g_autofree char *sentence = NULL;
  GOutputStream *input;
  SpwConnection *self;
  int out_fd;

  if (process == NULL)
    {
      sentence = spw_agent_launcher_explain (launcher, -1, failure->message);
      g_set_error_literal (error, SPW_CONNECTION_ERROR, SPW_CONNECTION_ERROR_LOST, sentence);
      return NULL;
    }

  input = g_subprocess_get_stdin_pipe (process);
  out_fd = g_unix_output_stream_get_fd (G_UNIX_OUTPUT_STREAM (input));
  g_unix_set_fd_nonblocking (out_fd, TRUE, NULL);
  self = create (
      g_unix_input_stream_get_fd (G_UNIX_INPUT_STREAM (g_subprocess_get_stdout_pipe (process))),
      out_fd, launcher->host != NULL ? LOGIN_PATIENCE_S : HOST_PATIENCE_S);
  g_output_stream_close (input, NULL, NULL);

  self->process = process;
  self->n_open = 3;
  spw_agent_launcher_copy (&self->launcher, launcher);
  g_input_stream_read_bytes_async (g_subprocess_get_stderr_pipe (process), MAX_COMPLAINT,
                                   G_PRIORITY_DEFAULT, self->cancellable, complaint_cb,
                                   g_object_ref (self));
  g_subprocess_wait_async (process, NULL, exited_cb, g_object_ref (self));

  return self;
}
