/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl unload */

#include <glib/gi18n.h>

#include "cli/spw-act.h"

static void
run_unload (SpwCli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSnapshot) snapshot = NULL; /* owns the next */
  const SpwModelSample *model;
  SpwOutcome outcome;

  if (g_strv_length (cli->arguments) != 1)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("unload takes the name of one model"));
  else
    snapshot = spw_act_prepare (cli, SPW_ACTION_UNLOAD);
  if (snapshot == NULL)
    return;

  model = spw_act_find_model (cli, cli->arguments[0], &error);
  if (model == NULL)
    {
      spw_cli_fail (cli, error->domain == G_OPTION_ERROR ? SPW_EXIT_USAGE : SPW_EXIT_FAILED, "%s",
                    error->message);
      return;
    }

  outcome = spw_act_and_tell (
      cli, &(SpwAction){ SPW_ACTION_UNLOAD, .server = model->server, .model = model->name },
      model->name);
  spw_cli_finish (cli, outcome == SPW_OUTCOME_DONE ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

const SpwCommand spw_unload_command = {
  .name = "unload",
  .parameters = "MODEL",
  .summary = N_ ("Have a model server unload a model"),
  .run = run_unload,
};
