/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-agent-launcher.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "base/spw-text.h"
#include "client/remote/spw-agent-protocol.h"

#define STATUS_NOT_FOUND 127
#define STATUS_OF_SSH 255

/* It is handed to ssh as one argument behind "--", but ssh hands it on to the user's ProxyCommand.
 */
gboolean
spw_agent_launcher_check_host (const char *host, GError **error)
{
  g_autofree char *shown = spw_text_clean (host, 80);

  if (*host != '\0' && *host != '-' && strstr (host, "@-") == NULL &&
      host[strspn (host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "@.-_:/[]%+")] == '\0')
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("“%s” is not a host; write it as you do for ssh, like user@host"), shown);
  return FALSE;
}

/* Runs spillwayctl with @arguments, which for another machine are read by its shell. All three
 * streams are pipes. */
GSubprocess *
spw_agent_launcher_spawn (const SpwAgentLauncher *self, const char *arguments, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                 G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *line = g_strjoin (" ", self->command, arguments, NULL);
  g_auto (GStrv) ctl = self->host == NULL ? spw_program_locate_ctl () : NULL;
  g_auto (GStrv) words = g_strsplit (arguments, " ", -1);
  g_auto (GStrv) command =
      self->host == NULL
          ? spw_sandbox_wrap (NULL, (const char *const *) ctl, (const char *const *) words)
          : spw_sandbox_wrap (NULL, (const char *[]){ "ssh", "-T", "--", self->host, line, NULL },
                              NULL);

  g_subprocess_launcher_set_environ (launcher, (char **) spw_program_get_environment ());
  g_subprocess_launcher_unsetenv (launcher, "SPILLWAY_API_KEY");
  return g_subprocess_launcher_spawnv (launcher, (const char *const *) command, error);
}

/* Trying again soon would only get the user locked out. */
gboolean
spw_agent_launcher_was_refused (const char *complaint)
{
  return strstr (complaint, "Permission denied (") != NULL ||
         strstr (complaint, "Too many authentication failures") != NULL ||
         strstr (complaint, "Host key verification failed") != NULL;
}

static char *
explain_host (const char *complaint, const char *last_line)
{
  if (strstr (complaint, "ServiceUnknown") != NULL || strstr (complaint, "AccessDenied") != NULL)
    return g_strdup_printf (
        /* Translators: %s is a command */
        _ ("The host’s processes cannot be shown, since Spillway may not leave its sandbox. To allow that, run “%s”."),
        "flatpak override --user --talk-name=org.freedesktop.Flatpak " APP_ID);

  return g_strdup_printf (
      /* Translators: %s is the reason */
      _ ("The host’s processes cannot be shown, since Spillway’s helper there has stopped (%s). It will be started again."),
      last_line);
}

/* Why the child ended, as sentences. @status is its exit status, or -1; @complaint is what it wrote
 * to standard error, or our own words. */
char *
spw_agent_launcher_explain (const SpwAgentLauncher *self, int status, const char *complaint)
{
  g_autofree char *whole = g_strchomp (g_strconcat ("\n", complaint, NULL));
  g_autofree char *last_line = *whole != '\0' ? spw_text_clean (strrchr (whole, '\n') + 1, 300)
                                              : g_strdup_printf (_ ("exit status %d"), status);

  if (self->host == NULL)
    return explain_host (complaint, last_line);

  if (status == STATUS_NOT_FOUND)
    return g_strdup_printf (
        /* Translators: a host's name, and its shell's own words */
        _ ("spillwayctl was not found on %s (%s). Install Spillway there, or give its full path as the remote command."),
        self->host, last_line);
  if (status == STATUS_OF_SSH && spw_agent_launcher_was_refused (complaint))
    return g_strdup_printf (
        /* Translators: a host's name, ssh's own words, and the host's name again */
        _ ("The login to %s was refused (%s). Make “ssh %s” work without a question, with a key or an agent."),
        self->host, last_line, self->host);

  /* Translators: a host's name, and the reason */
  return g_strdup_printf (_ ("There is no connection to %s (%s)."), self->host, last_line);
}

/* A login script may print in any encoding. */
static char *
decode (GBytes *bytes)
{
  gsize size;
  const char *data = g_bytes_get_data (bytes, &size);

  return g_utf8_make_valid (size > 0 ? data : "", (gssize) size);
}

/* Finishes g_subprocess_communicate_async(). If that has failed, @process is killed. */
gboolean
spw_agent_output_finish (SpwAgentOutput *self,
                         GSubprocess *process,
                         GAsyncResult *result,
                         GError **error)
{
  g_autoptr (GBytes) out = NULL;
  g_autoptr (GBytes) err = NULL;

  if (!g_subprocess_communicate_finish (process, result, &out, &err, error))
    {
      g_subprocess_force_exit (process);
      return FALSE;
    }

  self->answer = decode (out);
  self->complaint = decode (err);
  self->status = g_subprocess_get_if_exited (process) ? g_subprocess_get_exit_status (process) : -1;
  return TRUE;
}

void
spw_agent_output_clear (SpwAgentOutput *self)
{
  g_clear_pointer (&self->answer, g_free);
  g_clear_pointer (&self->complaint, g_free);
}

static void
answered_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  g_auto (SpwAgentOutput) output = { 0 };
  g_autofree char *reason = NULL;
  GError *error = NULL;
  SpwOutcome outcome = SPW_OUTCOME_FAILED;

  if (spw_agent_output_finish (&output, G_SUBPROCESS (process), result, &error) &&
      !spw_agent_reply_parse (output.answer, NULL, &outcome, &error))
    {
      reason =
          spw_agent_launcher_explain (g_task_get_task_data (task), output.status, output.complaint);
      error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, reason);
    }

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_int (task, outcome);
}

static void
kill_cb (gpointer process)
{
  g_subprocess_force_exit (process);
  g_object_unref (process);
}

/* Has a new `spillwayctl act` carry @request out, and kills it after @deadline_s. Returns a
 * SpwOutcome through @task, which must keep @self alive. */
void
spw_agent_launcher_act (SpwAgentLauncher *self, const char *request, guint deadline_s, GTask *task)
{
  g_autoptr (GBytes) input = g_bytes_new (request, strlen (request));
  GError *error = NULL;
  GSubprocess *process = spw_agent_launcher_spawn (self, "act", &error);

  if (process == NULL)
    {
      g_task_return_error (task, error);
      return;
    }

  g_task_set_task_data (task, self, NULL);
  g_subprocess_communicate_async (process, input, NULL, answered_cb, g_object_ref (task));
  spw_loop_add_timeout_once (deadline_s * 1000, kill_cb, process);
}
