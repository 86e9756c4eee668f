/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "actions/spw-mps.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#define CONTROL "nvidia-cuda-mps-control"
#define FOLDER_VARIABLE "CUDA_MPS_PIPE_DIRECTORY"

/* Ours, but leading to the control daemon that @pid uses. */
static GStrv
create_environment (const SpwProcfs *procfs, gint64 pid)
{
  g_auto (GStrv) theirs = spw_procfs_read_environment (procfs, pid);
  const char *folder = g_environ_getenv (theirs, FOLDER_VARIABLE);

  if (folder == NULL)
    return g_environ_unsetenv (g_get_environ (), FOLDER_VARIABLE);

  return g_environ_setenv (g_get_environ (), FOLDER_VARIABLE, folder, TRUE);
}

/* Returns the daemon's answer, which is empty if there is none in time. */
static char *
ask (GStrv environment, const char *command)
{
  static const char script[] = "echo \"$0\" | timeout -s KILL 3 " CONTROL;
  const char *words[] = { "/bin/sh", "-c", script, command, NULL };
  char *answer = NULL;

  g_spawn_sync (NULL, (char **) words, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &answer,
                NULL, NULL, NULL);
  return answer != NULL ? g_strstrip (answer) : g_strdup ("");
}

/* The daemon answers with a CUDA result, of which 0 is success. */
static gboolean
terminate_client (const SpwProcfs *procfs, gint64 pid)
{
  g_auto (GStrv) environment = create_environment (procfs, pid);
  g_autofree char *list = ask (environment, "get_server_list");
  g_auto (GStrv) servers = g_strsplit (list, "\n", -1);

  for (guint i = 0; servers[i] != NULL; i++)
    {
      g_autofree char *command = g_strdup_printf ("terminate_client %s %d", servers[i], (int) pid);
      g_autofree char *answer = ask (environment, command);

      if (g_str_equal (answer, "0"))
        return TRUE;
    }

  return FALSE;
}

/* Has the server end the GPU work of the clients among @processes, after which they may be
 * signalled. It blocks for seconds where the daemon does not answer. */
gboolean
spw_mps_terminate_clients (const SpwProcfs *procfs, const GPtrArray *processes, GError **error)
{
  for (guint i = 0; i < processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (processes, i);

      if (!process->mps || terminate_client (procfs, process->pid) ||
          !spw_procfs_has_process (procfs, process->pid))
        continue;

      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_FAILED,
          /* Translators: a program's name, its PID, and another program's name */
          _ ("%s (PID %d) was not ended, since that could break the other clients of NVIDIA’s MPS. %s did not terminate its work first."),
          process->label, (int) process->pid, CONTROL);
      return FALSE;
    }

  return TRUE;
}
