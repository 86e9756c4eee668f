/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl end */

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/spw-format.h"
#include "cli/spw-act.h"
#include "snapshot/spw-jobs.h"

static gboolean force;
static gboolean yes;
static gboolean is_job;
static gint64 start_ticks = SPW_UNKNOWN;

static gboolean
parse_start (const char *option, const char *value, gpointer data, GError **error)
{
  if (g_ascii_string_to_signed (value, 10, 0, G_MAXINT64, &start_ticks, NULL))
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("--start-ticks: “%s” is not a whole number"), value);
  return FALSE;
}

static gboolean
can_ask (void)
{
  return !yes && isatty (STDIN_FILENO) && isatty (STDERR_FILENO);
}

static gboolean
ask (SpwCli *cli, const char *question)
{
  g_autofree char *shown = spw_text_for_terminal (question, cli->ascii);
  char answer[32];

  /* Nothing reads the source meanwhile, so a connection would seem lost. */
  spw_source_stop (spw_monitor_get_source (cli->monitor));

  /* Translators: the answers to a question. Your language's word for yes is understood too. */
  g_printerr ("%s %s ", shown, _ ("[y/N]"));
  return fgets (answer, sizeof answer, stdin) != NULL &&
         (g_ascii_tolower (answer[0]) == 'y' || rpmatch (answer) == 1);
}

/* Asks where there is a terminal. Elsewhere only what is dangerous needs --yes or --force. */
static gboolean
confirm (SpwCli *cli,
         const SpwSnapshot *snapshot,
         const SpwProcessSample *process,
         SpwAction *action)
{
  g_autofree char *warning = spw_describe_consequences (action, snapshot);
  g_autofree char *question = g_strdup_printf (
      /* Translators: sentences on what follows from it, a program's name and its PID */
      _ ("%s\nEnd %s (PID %d)?"), warning, process->label, (int) process->pid);

  action->is_confirmed = can_ask () ? ask (cli, question) : yes || force;
  if (can_ask () && !action->is_confirmed)
    spw_cli_finish (cli, SPW_EXIT_UNMET);
  else if (!spw_action_check (action, snapshot, NULL))
    /* Translators: %s is a warning */
    spw_cli_fail (cli, SPW_EXIT_UNMET, _ ("%s Add --yes to end it anyway."), warning);

  return !cli->finished;
}

static void
end_process (SpwCli *cli, const SpwSnapshot *snapshot, const SpwProcessSample *process)
{
  g_autoptr (GArray) jobs = is_job ? spw_app_list_jobs (process) : NULL;
  g_autofree char *rest = is_job ? NULL : spw_act_describe_rest (snapshot, process, SPW_ACTION_END);
  SpwAction action = { SPW_ACTION_END, process->pid,
                       spw_is_known (start_ticks) ? start_ticks : process->start_ticks, force,
                       jobs };
  SpwOutcome outcome;

  if (!confirm (cli, snapshot, process, &action))
    return;

  outcome = spw_act_and_tell (cli, &action, process->label);
  if (outcome == SPW_OUTCOME_STILL_RUNNING && !force)
    {
      action.force = can_ask () && ask (cli, _ ("Force it to end?"));
      if (action.force)
        outcome = spw_act_and_tell (cli, &action, process->label);
      else if (!can_ask ())
        spw_cli_warn (cli, _ ("Add --force to kill it."));
    }

  if (outcome == SPW_OUTCOME_DONE && rest != NULL)
    spw_cli_warn (cli, "%s", rest);
  spw_cli_finish (cli, outcome == SPW_OUTCOME_DONE ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

/* A job that waits has nothing to lose, so nobody is asked. */
static void
cancel (SpwCli *cli, const SpwClaim *claim)
{
  SpwAction action = { SPW_ACTION_END, claim->pid, start_ticks, force };
  SpwOutcome outcome =
      spw_act_and_tell (cli, &action, claim->label != NULL ? claim->label : SPW_DASH);

  spw_cli_finish (cli, outcome == SPW_OUTCOME_DONE ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

static void
run_end (SpwCli *cli)
{
  g_autoptr (SpwSnapshot) snapshot = NULL; /* owns the next */
  const SpwProcessSample *process;
  const SpwClaim *claim;
  gint64 pid = 0;

  if (g_strv_length (cli->arguments) != 1 ||
      !g_ascii_string_to_signed (cli->arguments[0], 10, 1, G_MAXINT, &pid, NULL))
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("end takes one PID"));
  if (cli->finished || (snapshot = spw_act_prepare (cli, SPW_ACTION_END)) == NULL)
    return;

  claim = spw_claims_find_by_pid (snapshot->claims, pid);
  is_job |= claim != NULL;
  process = spw_act_find_process (snapshot, pid, is_job);
  if (process == NULL && claim != NULL && spw_claim_is (claim, SPW_CLAIM_WAITING))
    cancel (cli, claim);
  else if (process == NULL)
    spw_cli_fail (cli, SPW_EXIT_FAILED,
                  _ ("PID %d is not using a GPU, or is another user’s, so nothing was ended."),
                  (int) pid);
  else
    end_process (cli, snapshot, process);
}

static const GOptionEntry entries[] = {
  { "force", 0, 0, G_OPTION_ARG_NONE, &force, N_ ("Kill it, in place of asking it to end"), NULL },
  { "job", 0, 0, G_OPTION_ARG_NONE, &is_job, N_ ("Include the other processes of its job"), NULL },
  { "yes", 0, 0, G_OPTION_ARG_NONE, &yes, N_ ("Do not ask for a confirmation"), NULL },
  { "start-ticks", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, parse_start },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_end_command = {
  .name = "end",
  .parameters = "PID",
  .summary = N_ ("End a process that uses a GPU, or a job that waits for one"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_CONNECT,
  .run = run_end,
};
