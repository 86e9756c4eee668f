/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-server-process.h"

#include "base/spw-text.h"

/* An interpreter may have options of its own before the script. */
#define MAX_SCRIPT_INDEX 3

void
spw_server_process_free (SpwServerProcess *self)
{
  spw_process_sample_free (self->identity);
  g_strfreev (self->arguments);
  g_array_unref (self->ancestors);
  g_array_unref (self->listeners);
  g_free (self->socket_path);
  g_free (self);
}

/* Whether it is @pid or descends from it. */
gboolean
spw_server_process_is_within (const SpwServerProcess *self, gint64 pid)
{
  for (guint i = 0; i < self->ancestors->len; i++)
    if (g_array_index (self->ancestors, int, i) == pid)
      return TRUE;

  return self->identity->pid == pid;
}

/* Whether its first argument after the program is @command. */
gboolean
spw_server_process_has_command (const SpwServerProcess *self, const char *command)
{
  return self->arguments[0] != NULL && g_strcmp0 (self->arguments[1], command) == 0;
}

/* Whether it, or the interpreter that it is, runs a file whose name ends in @script, with the
 * nullable @command as that one's first argument. */
gboolean
spw_server_process_runs (const SpwServerProcess *self, const char *script, const char *command)
{
  for (guint i = 0; i <= MAX_SCRIPT_INDEX && self->arguments[i] != NULL; i++)
    if (g_str_has_suffix (self->arguments[i], script) &&
        (command == NULL || g_strcmp0 (self->arguments[i + 1], command) == 0))
      return !g_str_equal (self->identity->name, "sudo");

  return FALSE;
}

const char *
spw_server_process_get_option (const SpwServerProcess *self, const char *option)
{
  return spw_arguments_get_option ((const char *const *) self->arguments, option);
}

gboolean
spw_server_process_listens_on (const SpwServerProcess *self, gint64 port)
{
  for (guint i = 0; i < self->listeners->len; i++)
    if (g_array_index (self->listeners, SpwListener, i).port == port)
      return TRUE;

  return FALSE;
}

/* The one that its --port option names. */
gint64
spw_server_process_get_port (const SpwServerProcess *self)
{
  const char *text = spw_server_process_get_option (self, "--port");
  gint64 port;

  return text != NULL && g_ascii_string_to_signed (text, 10, 1, G_MAXUINT16, &port, NULL)
             ? port
             : SPW_UNKNOWN;
}
