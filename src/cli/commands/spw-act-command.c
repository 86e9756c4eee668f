/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl act */

#include <glib/gi18n.h>

#include "cli/spw-act.h"
#include "cli/spw-agent-input.h"

static void
run_act (SpwCli *cli)
{
  g_auto (SpwAgentRequest) request = { 0 };
  g_autoptr (GError) error = NULL;
  g_autofree char *answer = NULL;
  SpwOutcome outcome;

  if (spw_agent_input_read_first (cli, &request) && !request.has_action)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Standard input names no whole action"));

  cli->need = SPW_NEED_ALL;
  if (cli->finished || !spw_cli_wait_for_sample (cli))
    return;

  outcome = spw_act_and_wait (cli->monitor, &request.action, &error);
  answer = spw_agent_reply_format (SPW_UNKNOWN, outcome, error);
  spw_cli_write (cli, answer);
  if (outcome == SPW_OUTCOME_FAILED)
    spw_cli_finish (cli, SPW_EXIT_FAILED);
  else
    spw_cli_finish (cli, outcome == SPW_OUTCOME_DONE ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

const SpwCommand spw_act_command = {
  .name = "act",
  .summary = N_ ("End or unload what standard input names, for a Spillway on another machine"),
  .run = run_act,
};
