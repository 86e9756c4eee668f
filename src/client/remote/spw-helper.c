/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/remote/spw-helper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "base/spw-text.h"
#include "client/remote/spw-connection.h"

#define CHUNK_BYTES 65536
#define OWN_PREFIX "spillwayctl: "

/* The data of the task. */
typedef struct
{
  SpwHelperResult result;
  SpwOutputFunc output_func;
  gpointer output_data;

  GSubprocess *process;      /* on this machine */
  int complaint_fd;          /* a file in memory; -1 for none */
  SpwConnection *connection; /* to another */
  GError *loss;              /* why that has ended; nullable */
} Run;

static void
run_free (gpointer data)
{
  Run *run = data;

  g_string_free (run->result.output, TRUE);
  g_free (run->result.complaint);
  g_clear_object (&run->process);
  g_clear_object (&run->connection);
  g_clear_error (&run->loss);
  if (run->complaint_fd >= 0)
    close (run->complaint_fd);
  g_free (run);
}

static void
pass_output (GTask *task, const char *bytes, gsize length)
{
  Run *run = g_task_get_task_data (task);

  if (run->output_func == NULL)
    g_string_append_len (run->result.output, bytes, (gssize) length);
  else if (!g_cancellable_is_cancelled (g_task_get_cancellable (task)))
    run->output_func (bytes, length, run->output_data);
}

static void
exited_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Run *run = g_task_get_task_data (task);
  char tail[SPW_TEXT_MAX];
  off_t size = lseek (run->complaint_fd, 0, SEEK_END);
  gssize length = pread (run->complaint_fd, tail, sizeof tail, MAX (size - (off_t) sizeof tail, 0));

  run->result.complaint = g_utf8_make_valid (tail, MAX (length, 0));
  run->result.status = spw_subprocess_get_status (run->process);
  g_task_return_boolean (task, TRUE);
}

static void
read_cb (GObject *stream, GAsyncResult *result, gpointer task)
{
  g_autoptr (GBytes) bytes =
      g_input_stream_read_bytes_finish (G_INPUT_STREAM (stream), result, NULL);
  Run *run = g_task_get_task_data (task);

  if (bytes == NULL)
    g_subprocess_force_exit (run->process);
  if (bytes == NULL || g_bytes_get_size (bytes) == 0)
    {
      g_subprocess_wait_async (run->process, NULL, exited_cb, task);
      return;
    }

  pass_output (task, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_input_stream_read_bytes_async (G_INPUT_STREAM (stream), CHUNK_BYTES, G_PRIORITY_DEFAULT,
                                   g_task_get_cancellable (task), read_cb, task);
}

static GStrv
build_command (const SpwHelperCall *call)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autofree char *sibling = spw_program_get_sibling ("spillwayctl");
  g_auto (GStrv) ctl = spw_program_locate_ctl ();

  if (!call->stays_in_sandbox)
    return spw_sandbox_wrap (NULL, (const char *const *) ctl, call->arguments);

  g_strv_builder_add (words, sibling);
  g_strv_builder_addv (words, (const char **) call->arguments);
  return g_strv_builder_end (words);
}

/* Its input and its complaints are files in memory, so that only its output has to be followed. */
static void
run_here (GTask *task, const SpwHelperCall *call)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_auto (GStrv) command = build_command (call);
  const char *input = call->input != NULL ? call->input : "";
  int input_fd = memfd_create ("input", MFD_CLOEXEC);
  Run *run = g_task_get_task_data (task);
  GError *error = NULL;

  if (pwrite (input_fd, input, strlen (input), 0) < 0)
    g_debug ("Cannot pass a helper its input: %s", g_strerror (errno));
  run->complaint_fd = memfd_create ("complaint", MFD_CLOEXEC);
  g_subprocess_launcher_take_stdin_fd (launcher, fcntl (input_fd, F_DUPFD_CLOEXEC, 0));
  g_subprocess_launcher_take_stderr_fd (launcher, fcntl (run->complaint_fd, F_DUPFD_CLOEXEC, 0));
  g_subprocess_launcher_set_environ (launcher, (GStrv) spw_program_get_environment ());
  close (input_fd);

  run->process = g_subprocess_launcher_spawnv (launcher, (const char *const *) command, &error);
  if (run->process == NULL)
    g_task_return_error (task, error);
  else
    g_input_stream_read_bytes_async (g_subprocess_get_stdout_pipe (run->process), CHUNK_BYTES,
                                     G_PRIORITY_DEFAULT, g_task_get_cancellable (task), read_cb,
                                     g_object_ref (task));
}

static void
message_cb (GTask *task, JsonNode *message)
{
  const char *encoded = spw_json_peek_text (message, "output");
  gsize length = 0;
  g_autofree guchar *bytes = encoded != NULL ? g_base64_decode (encoded, &length) : NULL;

  if (length > 0)
    pass_output (task, (const char *) bytes, length);
}

static void
ended_cb (GTask *task, const GError *error)
{
  ((Run *) g_task_get_task_data (task))->loss = g_error_copy (error);
}

static void
finish_remotely (gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Run *run = g_task_get_task_data (task);

  spw_connection_close (run->connection);
  if (run->loss != NULL)
    g_task_return_error (task, g_steal_pointer (&run->loss));
  else
    g_task_return_boolean (task, TRUE);
}

/* The connection fails its calls before it tells why it has ended, so the task ends a moment later.
 */
static void
replied_cb (GObject *source, GAsyncResult *result, gpointer task)
{
  Run *run = g_task_get_task_data (task);
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) reply = spw_connection_call_finish (result, &error);
  const char *complaint = spw_json_peek_text (reply, "complaint");

  run->result.status = SPW_EXIT_FAILED;
  if (reply != NULL)
    run->result.status = (int) CLAMP (spw_message_get_count (reply, "status"), 0, 255);
  else
    complaint = error->message;

  run->result.complaint = g_strdup (complaint != NULL ? complaint : "");
  g_idle_add_once (finish_remotely, task);
}

static void
run_remotely (GTask *task, const SpwAgentLauncher *launcher, const SpwHelperCall *call)
{
  Run *run = g_task_get_task_data (task);
  GError *error = NULL;
  GString *request;

  run->connection = spw_connection_new_for_agent (launcher, &error);
  if (run->connection == NULL)
    {
      g_task_return_error (task, error);
      return;
    }

  g_signal_connect_swapped (run->connection, "message", G_CALLBACK (message_cb), task);
  g_signal_connect_swapped (run->connection, "ended", G_CALLBACK (ended_cb), task);
  if (g_task_get_cancellable (task) != NULL)
    g_signal_connect_object (g_task_get_cancellable (task), "cancelled",
                             G_CALLBACK (spw_connection_close), run->connection, G_CONNECT_SWAPPED);

  request = spw_message_new_request ("run");
  spw_json_put_strings (request, "arguments", (GStrv) call->arguments);
  spw_json_put_text (request, "input", call->input);
  spw_connection_call_async (run->connection, request, 0, replied_cb, g_object_ref (task));
}

/* Cancelling it ends the helper. */
void
spw_helper_run_async (const SpwAgentLauncher *launcher,
                      const SpwHelperCall *call,
                      GCancellable *cancellable,
                      GAsyncReadyCallback callback,
                      gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);
  Run *run = g_new (Run, 1);

  *run = (Run){ .result.output = g_string_new (NULL),
                .output_func = call->output_func,
                .output_data = call->output_data,
                .complaint_fd = -1 };
  g_task_set_source_tag (task, spw_helper_run_async);
  g_task_set_task_data (task, run, run_free);

  if (launcher->host != NULL)
    run_remotely (task, launcher, call);
  else
    run_here (task, call);
}

/* Fails only if the helper could not be reached. */
const SpwHelperResult *
spw_helper_run_finish (GAsyncResult *result, GError **error)
{
  if (!g_task_propagate_boolean (G_TASK (result), error))
    return NULL;

  return &((Run *) g_task_get_task_data (G_TASK (result)))->result;
}

/* Says why a helper gave no answer, in its own words if it has left any. Bad usage is
 * G_IO_ERROR_INVALID_ARGUMENT. */
GError *
spw_helper_result_to_error (const SpwHelperResult *self)
{
  const char *own = strstr (self->complaint, OWN_PREFIX);
  g_autofree char *sentence = NULL;

  if (own != NULL && (self->status == SPW_EXIT_USAGE || self->status == SPW_EXIT_FAILED))
    sentence = g_strchomp (spw_text_clean (own + strlen (OWN_PREFIX), SPW_TEXT_MAX));
  else
    sentence = spw_agent_launcher_explain_helper (self->status, self->complaint);

  return g_error_new_literal (
      G_IO_ERROR, self->status == SPW_EXIT_USAGE ? G_IO_ERROR_INVALID_ARGUMENT : G_IO_ERROR_FAILED,
      sentence);
}
