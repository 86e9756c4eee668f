/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl pause and spillwayctl resume */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/spw-act.h"
#include "snapshot/spw-apps.h"

static gboolean yes;

static gboolean
parse_pid (const SpwCli *cli, gint64 *pid)
{
  return g_strv_length (cli->arguments) == 1 &&
         g_ascii_string_to_signed (cli->arguments[0], 10, 1, G_MAXINT, pid, NULL);
}

static void
act_on (SpwCli *cli, const SpwSnapshot *snapshot, SpwActionKind kind, gint64 pid)
{
  const SpwProcessSample *process = spw_snapshot_find_process (snapshot, pid);
  SpwAction action = { kind, pid, process != NULL ? process->start_ticks : SPW_UNKNOWN,
                       .is_confirmed = yes };
  g_autoptr (GError) error = NULL;

  if (process == NULL)
    spw_cli_fail (cli, SPW_EXIT_FAILED, _ ("PID %d is not using a GPU, or is another user’s."),
                  (int) pid);
  else if (!spw_action_check (&action, snapshot, &error))
    /* Translators: %s is a warning */
    spw_cli_fail (cli, SPW_EXIT_UNMET, _ ("%s Add --yes to pause it anyway."), error->message);
  else
    spw_act_and_tell (cli, &action, process->label);
}

static void
resume_all (SpwCli *cli, const SpwSnapshot *snapshot)
{
  guint n_paused = 0;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const GPtrArray *processes = ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes;

      for (guint j = 0; j < processes->len; j++)
        {
          const SpwProcessSample *process = g_ptr_array_index (processes, j);

          /* A process on several GPUs is resumed with its first row. */
          if (!process->paused || !spw_app_is_own (process, &snapshot->host) ||
              spw_snapshot_find_process (snapshot, process->pid) != process)
            continue;

          act_on (cli, snapshot, SPW_ACTION_RESUME, process->pid);
          n_paused++;
        }
    }

  if (n_paused == 0)
    spw_cli_print (cli, "%s", _ ("No GPU process of yours is paused."));
}

/* With 0 for @pid, resumes all. */
static void
run (SpwCli *cli, SpwActionKind kind, gint64 pid)
{
  g_autoptr (SpwSnapshot) snapshot = spw_act_prepare (cli, kind);

  if (snapshot != NULL && pid != 0)
    act_on (cli, snapshot, kind, pid);
  else if (snapshot != NULL)
    resume_all (cli, snapshot);

  spw_cli_finish (cli, SPW_EXIT_DONE);
}

static void
run_pause (SpwCli *cli)
{
  gint64 pid;

  if (parse_pid (cli, &pid))
    run (cli, SPW_ACTION_PAUSE, pid);
  else
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("pause takes one PID"));
}

static void
run_resume (SpwCli *cli)
{
  gint64 pid = 0;

  if (cli->arguments[0] == NULL || parse_pid (cli, &pid))
    run (cli, SPW_ACTION_RESUME, pid);
  else
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("resume takes one PID, or none"));
}

static const GOptionEntry entries[] = {
  { "yes", 0, 0, G_OPTION_ARG_NONE, &yes, N_ ("Pause even a compositor"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_pause_command = {
  .name = "pause",
  .parameters = "PID",
  .summary = N_ ("Pause a process that uses a GPU, until it is resumed"),
  .entries = entries,
  .run = run_pause,
};

const SpwCommand spw_resume_command = {
  .name = "resume",
  .parameters = "[PID]",
  .summary = N_ ("Resume a paused process that uses a GPU, or all of them"),
  .run = run_resume,
};
