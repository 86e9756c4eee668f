/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-fit-call.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "base/platform/spw-sandbox.h"
#include "cli/spw-gate.h"
#include "client/remote/spw-catalog-agent.h"
#include "models/fit/spw-fit-phrases.h"
#include "models/spw-lookup.h"
#include "probe/spw-masks.h"
#include "settings/spw-settings.h"

static SpwCatalog *
fetch (const SpwCli *cli, const SpwQuery *query, GError **error)
{
  g_autofree char *command = spw_options_get_remote_command (&cli->options);
  g_autoptr (GAsyncResult) result = NULL;

  if (cli->options.connect != NULL && !spw_agent_launcher_check_host (cli->options.connect, error))
    return NULL;

  spw_catalog_fetch_async (&(SpwAgentLauncher){ cli->options.connect, command }, query, NULL,
                           spw_loop_keep_result, &result);
  return spw_catalog_fetch_finish (spw_loop_wait_for_result (&result), error);
}

/* What the options and the settings say of this machine. */
static void
describe_here (const SpwCli *cli, SpwQuery *query)
{
  g_autoptr (GSettings) settings = spw_settings_open ();
  const char *const *variables = spw_program_get_environment ();

  query->sysroot = g_strdup (cli->options.sysroot);
  query->servers = g_strdupv (cli->options.servers);
  query->api_key = g_strdup (cli->options.api_key);
  if (settings != NULL)
    spw_query_read_settings (query, settings);
  if (!spw_program_is_sandboxed ())
    return;

  query->cwd = spw_sandbox_get_host_dir ();
  for (guint i = 0; variables[i] != NULL; i++)
    if (g_regex_match_simple ("^(O?LLAMA|HF|HUGGINGFACE)_", variables[i], G_REGEX_RAW, 0))
      spw_words_add (&query->variables, variables[i]);
}

/* Completes @query and answers it, where the models are. Returns NULL if the command has finished.
 */
SpwCatalog *
spw_fit_call_look_up (SpwCli *cli, SpwQuery *query)
{
  g_autoptr (GError) error = NULL;
  SpwCatalog *catalog;

  if (cli->options.connect == NULL)
    describe_here (cli, query);

  if (cli->options.connect != NULL || spw_program_is_sandboxed ())
    catalog = fetch (cli, query, &error);
  else
    catalog = spw_look_up (query, &error);

  if (catalog == NULL)
    spw_cli_fail (cli, spw_catalog_error_is_misuse (error) ? SPW_EXIT_USAGE : SPW_EXIT_FAILED, "%s",
                  error->message);

  return catalog;
}

static void
warn_of_masks (SpwCli *cli, const char *const *words)
{
  for (guint i = 0; cli->gpu_id == NULL && words[i] != NULL; i++)
    {
      g_autofree char *name = g_strndup (words[i], strcspn (words[i], "="));

      if (spw_is_mask (words[i]) && spw_monitor_get_snapshot (cli->monitor)->slots->len > 1)
        /* Translators: %s is a variable */
        spw_cli_warn (
            cli,
            _ ("%s is set, so the model may get another GPU than is judged here. Name it with --gpu."),
            name);
    }
}

/* Fills in the slot that a job would get, and its free memory and margin. Returns FALSE if the
 * command has finished. */
gboolean
spw_fit_call_ask_gpu (SpwCli *cli, SpwFitQuestion *question)
{
  guint gpu;

  if (spw_gate_wait (&(SpwGate){ .details = SPW_DETAIL_AWAKE }, cli) == SPW_GATE_FAILED)
    return FALSE;

  warn_of_masks (cli, (const char *const *) cli->arguments);
  if (cli->options.connect == NULL && !spw_gate_keeps_within_masks (cli))
    warn_of_masks (cli, spw_program_get_environment ());

  question->snapshot = spw_monitor_get_snapshot (cli->monitor);
  question->device = spw_gate_pick (cli);
  question->host = cli->options.connect;
  question->free = question->device->free;
  gpu = spw_slot_get_gpu_index (question->device, question->snapshot);
  question->margin = spw_monitor_get_verdict (cli->monitor)->devices[gpu].critical;
  return TRUE;
}

static void
tell_need (SpwCli *cli, const SpwFit *fit)
{
  SpwFitAdvice advice = spw_fit_advise (fit);
  g_autofree char *sentence = spw_describe_fit (fit);
  g_auto (GStrv) notes = spw_fit_list_notes (fit, &advice);

  spw_cli_warn (cli, "%s", sentence);
  for (guint i = 0; notes[i] != NULL; i++)
    spw_cli_warn (cli, "%s", notes[i]);
}

/* Tells and returns what the command line in the arguments needs. Unknown if the command has
 * finished. */
gint64
spw_fit_call_get_need (SpwCli *cli)
{
  g_auto (SpwQuery) query = { .arguments = g_strdupv (cli->arguments) };
  g_autoptr (SpwCatalog) catalog = spw_fit_call_look_up (cli, &query);
  SpwFitQuestion question = { .overhead = SPW_UNKNOWN };
  g_auto (SpwFit) fit = { 0 };

  if (catalog != NULL && catalog->is_list)
    spw_cli_fail (cli, SPW_EXIT_USAGE,
                  _ ("--need auto: the command line names no model with -m or -hf."));
  if (catalog == NULL || catalog->is_list || !spw_fit_call_ask_gpu (cli, &question))
    return SPW_UNKNOWN;

  question.entry = g_ptr_array_index (catalog->entries, 0);
  question.options = &question.entry->options;
  question.loads = catalog->loads;
  spw_fit_judge (&fit, &question);
  tell_need (cli, &fit);
  return fit.need;
}
