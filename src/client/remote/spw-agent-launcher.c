/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-agent-launcher.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "base/spw-text.h"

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

void
spw_agent_launcher_clear (SpwAgentLauncher *self)
{
  g_clear_pointer (&self->host, g_free);
  g_clear_pointer (&self->command, g_free);
  g_clear_pointer (&self->environment, g_strfreev);
}

/* Replaces what @self holds, which starts zeroed. */
void
spw_agent_launcher_copy (SpwAgentLauncher *self, const SpwAgentLauncher *other)
{
  spw_agent_launcher_clear (self);
  self->host = g_strdup (other->host);
  self->command = g_strdup (other->command);
  self->environment = g_strdupv (other->environment);
}

static GStrv
build_command (const SpwAgentLauncher *self)
{
  g_auto (GStrv) ctl = NULL;
  g_autofree char *line = NULL;

  if (self->host != NULL)
    {
      line = g_strconcat (self->command != NULL ? self->command : "spillwayctl",
                          " watch --json --stdin", NULL);
      return spw_sandbox_wrap (NULL, (const char *[]){ "ssh", "-T", "--", self->host, line, NULL },
                               NULL);
    }

  ctl = spw_program_locate_ctl ();
  return spw_sandbox_wrap (NULL, (const char *const *) ctl,
                           (const char *[]){ "watch", "--json", "--stdin", NULL });
}

/* Starts an agent. All three of its streams are pipes. */
GSubprocess *
spw_agent_launcher_spawn (const SpwAgentLauncher *self, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
      G_SUBPROCESS_FLAGS_STDERR_PIPE | G_SUBPROCESS_FLAGS_SEARCH_PATH_FROM_ENVP);
  g_auto (GStrv) command = build_command (self);
  GStrv environment = self->environment;

  if (self->host != NULL && !spw_agent_launcher_check_host (self->host, error))
    return NULL;

  g_subprocess_launcher_set_environ (
      launcher, environment != NULL ? environment : (GStrv) spw_program_get_environment ());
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
get_last_line (int status, const char *complaint)
{
  g_autofree char *whole = g_strchomp (g_strconcat ("\n", complaint, NULL));

  if (*whole == '\0')
    return g_strdup_printf (_ ("exit status %d"), status);

  return spw_text_clean (strrchr (whole, '\n') + 1, 300);
}

/* NULL unless @complaint is that of a flatpak-spawn that was not let out. */
static char *
explain_denial (const char *complaint)
{
  if (strstr (complaint, "ServiceUnknown") == NULL && strstr (complaint, "AccessDenied") == NULL)
    return NULL;

  return g_strdup_printf (
      /* Translators: %s is a command */
      _ ("The host’s processes cannot be shown, since Spillway may not leave its sandbox. To allow that, run “%s”."),
      "flatpak override --user --talk-name=org.freedesktop.Flatpak " APP_ID);
}

static char *
explain_host (const char *complaint, const char *last_line)
{
  char *denial = explain_denial (complaint);

  if (denial != NULL)
    return denial;

  return g_strdup_printf (
      /* Translators: %s is the reason */
      _ ("The host’s processes cannot be shown, since Spillway’s helper there has stopped (%s). It will be started again."),
      last_line);
}

/* Why a helper that runs once has given no answer. */
char *
spw_agent_launcher_explain_helper (int status, const char *complaint)
{
  g_autofree char *last_line = get_last_line (status, complaint);
  char *denial = explain_denial (complaint);

  if (denial != NULL)
    return denial;

  /* Translators: %s is the reason */
  return g_strdup_printf (_ ("Spillway’s helper gave no answer (%s)."), last_line);
}

/* Why the child ended, as sentences. @status is its exit status, or -1; @complaint is what it wrote
 * to standard error, or our own words. */
char *
spw_agent_launcher_explain (const SpwAgentLauncher *self, int status, const char *complaint)
{
  g_autofree char *last_line = get_last_line (status, complaint);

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
