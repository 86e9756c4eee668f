/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl unload */

#include <glib/gi18n.h>

#include "cli/spw-act.h"

static gboolean all;

/* One that fails does not keep the others loaded. */
static void
unload_all (SpwCli *cli, const SpwSnapshot *snapshot)
{
  int status = SPW_EXIT_DONE;
  guint count = 0;

  for (guint i = 0; i < snapshot->servers->len; i++)
    if (((SpwServerSample *) snapshot->servers->pdata[i])->problem != NULL)
      {
        spw_cli_warn (cli, "%s", ((SpwServerSample *) snapshot->servers->pdata[i])->problem);
        status = SPW_EXIT_FAILED;
      }

  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      SpwOutcome outcome;
      g_autofree char *sentence = NULL;

      if (g_strcmp0 (model->state, "failed") == 0)
        continue;

      count++;
      sentence = spw_act_unload (cli, model, &outcome);
      (outcome == SPW_OUTCOME_DONE ? spw_cli_print : spw_cli_warn) (cli, "%s", sentence);
      if (outcome != SPW_OUTCOME_DONE)
        status = MAX (status, outcome == SPW_OUTCOME_FAILED ? SPW_EXIT_FAILED : SPW_EXIT_UNMET);
    }

  if (count == 0 && status == SPW_EXIT_DONE)
    spw_cli_print (cli, "%s", _ ("No model is loaded."));
  spw_cli_finish (cli, status);
}

static void
run_unload (SpwCli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSnapshot) snapshot = NULL; /* owns the next */
  const SpwModelSample *model;
  SpwOutcome outcome;

  if (g_strv_length (cli->arguments) != (all ? 0 : 1))
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("unload takes the name of one model, or --all"));
  else
    snapshot = spw_act_prepare (cli, SPW_ACTION_UNLOAD);
  if (snapshot != NULL && all)
    unload_all (cli, snapshot);
  if (snapshot == NULL || all)
    return;

  model = spw_act_guess_model (cli, cli->arguments[0], &error);
  if (model == NULL)
    {
      spw_cli_fail (cli, error->domain == G_OPTION_ERROR ? SPW_EXIT_USAGE : SPW_EXIT_FAILED, "%s",
                    error->message);
      return;
    }

  outcome = spw_act_and_tell (cli,
                              &(SpwAction){ .kind = SPW_ACTION_UNLOAD,
                                            .server = model->server,
                                            .model = model->name,
                                            .stays_unloaded = model->stays_unloaded },
                              model->name);
  spw_cli_finish (cli, outcome == SPW_OUTCOME_DONE ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

static const GOptionEntry entries[] = {
  { "all", 0, 0, G_OPTION_ARG_NONE, &all, N_ ("Unload every model"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_unload_command = {
  .name = "unload",
  .parameters = "MODEL",
  .summary = N_ ("Have a model server unload a model"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_SERVER | SPW_OPTIONS_CONNECT,
  .run = run_unload,
};
