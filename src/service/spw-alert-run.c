/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "service/spw-alert-run.h"

#include <fcntl.h>
#include <gio/gfiledescriptorbased.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "util/spw-loop.h"
#include "util/spw-output.h"
#include "util/spw-program.h"
#include "util/spw-sandbox.h"
#include "util/spw-text.h"

#define HANGS_AFTER_S 10
#define MAX_OUTPUT_KIB 64
#define MAX_QUOTED_BYTES 200

/* What it has started may keep its output open. */
#define LAST_WORDS_MS 200

/* Output that comes after the outcome is passed on at no more than 16 KiB in this time. */
#define LATE_READ_EVERY_MS 20

/* Each read, wait and timer in flight holds a reference. */
typedef struct
{
  GTask *task; /* NULL once the outcome is told */
  GSubprocess *process;
  GString *output;
  gboolean has_output_ended;
  gboolean has_exited;
  GCancellable *reading; /* cancelled once another process reads the output */
} Run;

/* Those whose output is still being read. All live sessions run on one thread. */
static GList *open_runs;

static void
run_clear (gpointer data)
{
  Run *self = data;

  g_object_unref (self->process);
  g_object_unref (self->reading);
  g_string_free (self->output, TRUE);
}

static void
run_unref (Run *self)
{
  g_rc_box_release_full (self, run_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_unref)

/* Only the first outcome counts. @failure is NULL for success. */
static void
tell (Run *self, const char *failure)
{
  g_autoptr (GTask) task = g_steal_pointer (&self->task);

  if (task != NULL && failure != NULL)
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_FAILED, "%s", failure);
  else if (task != NULL)
    g_task_return_boolean (task, TRUE);
}

/* The shell sees the user's own words and nothing else. Unlike our other children on a Flatpak's
 * host, it may outlive us: it is also run as we quit. */
static GSubprocess *
spawn (GSubprocessLauncher *launcher, const char *command, GStrv variables, GError **error)
{
  g_auto (GStrv) words = spw_sandbox_wrap_lasting (
      (const char *const *) variables, (const char *[]){ "/bin/sh", "-c", command, NULL });

  g_subprocess_launcher_set_environ (launcher, (char **) spw_program_get_environment ());
  for (guint i = 0; variables[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (variables[i], "=", 2);

      g_subprocess_launcher_setenv (launcher, parts[0], parts[1], TRUE);
    }

  return g_subprocess_launcher_spawnv (launcher, (const char *const *) words, error);
}

static char *
describe_exit (Run *self)
{
  g_autofree char *lines = g_strchomp (g_strdup (self->output->str));
  const char *last = strrchr (lines, '\n') != NULL ? strrchr (lines, '\n') + 1 : lines;
  g_autofree char *words = spw_text_clean (last, MAX_QUOTED_BYTES);
  GString *text = g_string_new (NULL);

  if (g_subprocess_get_if_exited (self->process))
    g_string_printf (text, _ ("The alert command exited with code %d"),
                     g_subprocess_get_exit_status (self->process));
  else
    g_string_printf (text, _ ("The alert command was killed by signal %d"),
                     g_subprocess_get_term_sig (self->process));

  if (*words != '\0')
    g_string_append_printf (text, " (%s)", words);

  return g_string_free (g_string_append_c (text, '.'), FALSE);
}

/* Its output goes on to our standard error, unless the failure's sentence is to speak for it. */
static void
tell_exit (Run *self)
{
  g_autofree char *failure = NULL;

  if (!g_subprocess_get_successful (self->process))
    failure = describe_exit (self);
  else if (self->output->len > 0)
    spw_output_write (spw_output_get_stderr (), self->output->str);

  g_string_truncate (self->output, 0);
  tell (self, failure);
}

static void read_output (gpointer data);

/* Passes on what a command that lasts has printed, or what a program that it has started does. */
static void
pass_output_on (Run *self)
{
  if (self->output->len > 0)
    spw_output_write (spw_output_get_stderr (), self->output->str);
  g_string_truncate (self->output, 0);
}

static void
cut_output_off (Run *self)
{
  g_autofree char *failure = g_strdup_printf (
      _ ("The alert command wrote more than %d KiB, so its output was cut off."), MAX_OUTPUT_KIB);

  open_runs = g_list_remove (open_runs, self);
  g_input_stream_close (g_subprocess_get_stdout_pipe (self->process), NULL, NULL);
  g_string_truncate (self->output, 0);
  tell (self, failure);
}

static void
output_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Run) self = user_data;
  g_autoptr (GBytes) bytes =
      g_input_stream_read_bytes_finish (G_INPUT_STREAM (stream), result, NULL);

  self->has_output_ended = bytes == NULL || g_bytes_get_size (bytes) == 0;
  if (self->has_output_ended)
    {
      open_runs = g_list_remove (open_runs, self);
      if (self->has_exited)
        tell_exit (self);
      return;
    }

  g_string_append_len (self->output, g_bytes_get_data (bytes, NULL),
                       (gssize) g_bytes_get_size (bytes));
  if (self->task != NULL && self->output->len <= (gsize) MAX_OUTPUT_KIB * 1024)
    read_output (g_steal_pointer (&self));
  else if (self->task != NULL && !self->has_exited)
    cut_output_off (self);
  else
    {
      pass_output_on (self);
      spw_loop_add_timeout_once (LATE_READ_EVERY_MS, read_output, g_steal_pointer (&self));
    }
}

/* Takes a reference to the Run. */
static void
read_output (gpointer data)
{
  Run *self = data;

  g_input_stream_read_bytes_async (g_subprocess_get_stdout_pipe (self->process), 16384,
                                   G_PRIORITY_DEFAULT, self->reading, output_cb, self);
}

static void
last_words_cb (gpointer user_data)
{
  g_autoptr (Run) self = user_data;

  tell_exit (self);
}

static void
exited_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Run) self = user_data;

  self->has_exited = TRUE;
  if (self->has_output_ended)
    tell_exit (self);
  else
    spw_loop_add_timeout_once (LAST_WORDS_MS, last_words_cb, g_steal_pointer (&self));
}

static void
overdue_cb (gpointer user_data)
{
  g_autoptr (Run) self = user_data;
  g_autofree char *failure = g_strdup_printf (
      _ ("The alert command is still running after %d s. Spillway does not wait for it."),
      HANGS_AFTER_S);

  if (!self->has_exited)
    tell (self, failure);
}

/* @variables are NAME=VALUE. @callback comes when the command exits, floods its output or hangs. */
void
spw_alert_run_async (const char *command,
                     GStrv variables,
                     GAsyncReadyCallback callback,
                     gpointer user_data)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_autoptr (GTask) task = g_task_new (NULL, NULL, callback, user_data);
  g_autoptr (GError) error = NULL;
  GSubprocess *process = spawn (launcher, command, variables, &error);
  Run *self;

  if (process == NULL)
    {
      /* Translators: %s is the reason */
      g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_FAILED,
                               _ ("The alert command cannot be run: %s."), error->message);
      return;
    }

  self = g_rc_box_new (Run);
  *self = (Run){ g_steal_pointer (&task), process, g_string_new (NULL),
                 .reading = g_cancellable_new () };
  open_runs = g_list_prepend (open_runs, self);
  read_output (g_rc_box_acquire (self));
  g_subprocess_wait_async (process, NULL, exited_cb, g_rc_box_acquire (self));
  spw_loop_add_timeout_once (HANGS_AFTER_S * 1000, overdue_cb, self);
}

/* An error's message is a whole sentence. */
gboolean
spw_alert_run_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

/* For a program that outlives us, and so writes straight to our standard error. */
static GSubprocessLauncher *
create_detached_launcher (void)
{
  GSubprocessLauncher *launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);

  g_subprocess_launcher_take_stdout_fd (launcher, fcntl (STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  return launcher;
}

/* Runs it as we quit, when nobody will hear how it went. */
void
spw_alert_run_detached (const char *command, GStrv variables)
{
  g_autoptr (GSubprocessLauncher) launcher = create_detached_launcher ();
  G_GNUC_UNUSED g_autoptr (GSubprocess) process = spawn (launcher, command, variables, NULL);
}

/* Has `cat` read the output of each command that still runs. Once we have quit, a command would
 * otherwise die of SIGPIPE when it next prints. */
void
spw_alert_runs_hand_over (void)
{
  for (; open_runs != NULL; open_runs = g_list_delete_link (open_runs, open_runs))
    {
      GInputStream *output = g_subprocess_get_stdout_pipe (((Run *) open_runs->data)->process);
      int fd = g_file_descriptor_based_get_fd (G_FILE_DESCRIPTOR_BASED (output));
      g_autoptr (GSubprocessLauncher) launcher = create_detached_launcher ();
      G_GNUC_UNUSED g_autoptr (GSubprocess) reader = NULL;

      g_cancellable_cancel (((Run *) open_runs->data)->reading);
      g_subprocess_launcher_take_stdin_fd (launcher, fcntl (fd, F_DUPFD_CLOEXEC, 0));
      reader = g_subprocess_launcher_spawn (launcher, NULL, "cat", NULL);
    }
}
