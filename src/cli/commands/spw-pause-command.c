/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl pause and spillwayctl resume */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/spw-act.h"
#include "snapshot/spw-apps.h"
#include "snapshot/spw-jobs.h"

static gboolean yes;
static gboolean is_job;

static gboolean
parse_pid (const SpwCli *cli, gint64 *pid)
{
  return g_strv_length (cli->arguments) == 1 &&
         g_ascii_string_to_signed (cli->arguments[0], 10, 1, G_MAXINT, pid, NULL);
}

static void
act_on (SpwCli *cli,
        const SpwSnapshot *snapshot,
        SpwActionKind kind,
        const SpwProcessSample *process)
{
  g_autoptr (GArray) jobs = is_job ? spw_app_list_jobs (process) : NULL;
  g_autofree char *rest = is_job ? NULL : spw_act_describe_rest (snapshot, process, kind);
  SpwAction action = { kind, process->pid, process->start_ticks, .jobs = jobs,
                       .is_confirmed = yes };
  g_autoptr (GError) error = NULL;

  if (!spw_action_check (&action, snapshot, &error))
    /* Translators: %s is a warning */
    spw_cli_fail (cli, SPW_EXIT_UNMET, _ ("%s Add --yes to pause it anyway."), error->message);
  else if (spw_act_and_tell (cli, &action, process->label) == SPW_OUTCOME_DONE && rest != NULL)
    spw_cli_warn (cli, "%s", rest);
}

static void
resume_all (SpwCli *cli, const SpwSnapshot *snapshot)
{
  guint n_paused = 0;

  is_job = TRUE;
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const GPtrArray *processes = ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes;

      for (guint j = 0; j < processes->len; j++)
        {
          const SpwProcessSample *process = g_ptr_array_index (processes, j);

          if (!process->paused || !spw_app_is_own (process, &snapshot->host) ||
              spw_job_find_paused (snapshot, process->job) != process)
            continue;

          act_on (cli, snapshot, SPW_ACTION_RESUME, process);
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
  const SpwProcessSample *process;

  if (snapshot == NULL)
    return;

  process = spw_act_find_process (snapshot, pid, is_job);
  if (pid == 0)
    resume_all (cli, snapshot);
  else if (process == NULL)
    spw_cli_fail (cli, SPW_EXIT_FAILED, _ ("PID %d is not using a GPU, or is another user’s."),
                  (int) pid);
  else
    act_on (cli, snapshot, kind, process);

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

static const GOptionEntry resume_entries[] = {
  { "job", 0, 0, G_OPTION_ARG_NONE, &is_job, N_ ("Include the other processes of its job"), NULL },
  G_OPTION_ENTRY_NULL,
};

static const GOptionEntry pause_entries[] = {
  { "job", 0, 0, G_OPTION_ARG_NONE, &is_job, N_ ("Include the other processes of its job"), NULL },
  { "yes", 0, 0, G_OPTION_ARG_NONE, &yes, N_ ("Pause even a compositor"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_pause_command = {
  .name = "pause",
  .parameters = "PID",
  .summary = N_ ("Pause a process that uses a GPU, until it is resumed"),
  .entries = pause_entries,
  .shared_options = SPW_OPTIONS_CONNECT,
  .run = run_pause,
};

const SpwCommand spw_resume_command = {
  .name = "resume",
  .parameters = "[PID]",
  .summary = N_ ("Resume a paused process that uses a GPU, or all of them"),
  .entries = resume_entries,
  .shared_options = SPW_OPTIONS_CONNECT,
  .run = run_resume,
};
