/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-fit-call.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "base/platform/spw-sandbox.h"
#include "cli/spw-gate.h"
#include "client/remote/spw-catalog-agent.h"
#include "models/spw-lookup.h"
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
    if (g_regex_match_simple ("^(O?LLAMA|VLLM|SGLANG|HF|HUGGING_?FACE)_|^CUDA_DEVICE_ORDER=",
                              variables[i], G_REGEX_RAW, 0))
      spw_words_add (&query->variables, variables[i]);
}

/* Completes @query and answers it, where the models are. Returns FALSE if the command has finished.
 */
gboolean
spw_fit_call_look_up (SpwFitCall *self, SpwCli *cli, SpwQuery *query)
{
  g_autoptr (GError) error = NULL;

  spw_cli_protect_output (cli);
  if (cli->options.connect == NULL)
    describe_here (cli, query);

  if (cli->options.connect != NULL || spw_program_is_sandboxed ())
    self->catalog = fetch (cli, query, &error);
  else
    self->catalog = spw_look_up (query, &error);

  if (self->catalog == NULL)
    spw_cli_fail (cli, spw_catalog_error_is_misuse (error) ? SPW_EXIT_USAGE : SPW_EXIT_FAILED, "%s",
                  error->message);

  return self->catalog != NULL;
}

/* Adds the GPU that the user has called @word to the named ones. */
static void
add_named (SpwFitCall *self, SpwCli *cli, const char *word)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *id = spw_find_gpu (spw_monitor_get_snapshot (cli->monitor), word, &error);
  const SpwDeviceSample *slot = id != NULL ? spw_gate_pick_on (cli, id) : NULL;
  const SpwFitGpu *gpu = slot != NULL ? spw_fit_gpus_find (self->machine, slot->id) : NULL;

  if (id == NULL)
    spw_cli_fail (cli, SPW_EXIT_USAGE, "%s", error->message);
  else if (gpu == NULL)
    spw_cli_fail (cli, SPW_EXIT_FAILED, _ ("Free memory is unknown."));
  else if (spw_fit_gpus_find (self->named, slot->id) != NULL ||
           self->named->len == SPW_MAX_MODEL_GPUS)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("--gpu takes up to 16 GPUs, each of them once."));
  else
    g_array_append_vals (self->named, gpu, 1);
}

/* Takes a sample, and lists its GPUs and those that --gpu names. That may be several, which the
 * rest of the command must not see. Returns FALSE if the command has finished. */
gboolean
spw_fit_call_read_gpus (SpwFitCall *self, SpwCli *cli)
{
  g_auto (GStrv) words = cli->options.gpu != NULL ? g_strsplit (cli->options.gpu, ",", -1) : NULL;

  if (words != NULL && g_strv_length (words) > 1)
    g_clear_pointer (&cli->options.gpu, g_free);
  if (spw_gate_wait (&(SpwGate){ .details = SPW_DETAIL_AWAKE }, cli) == SPW_GATE_FAILED)
    return FALSE;

  self->machine = spw_fit_gpus_list (spw_monitor_get_snapshot (cli->monitor),
                                     spw_monitor_get_verdict (cli->monitor), self->catalog->loads);
  self->named = words != NULL ? spw_fit_gpus_new () : NULL;
  for (guint i = 0; words != NULL && words[i] != NULL && !cli->finished; i++)
    add_named (self, cli, words[i]);

  return !cli->finished;
}

/* About the catalog's entry @index with its own options. It holds until the next sample. */
SpwFitQuestion
spw_fit_call_get_question (const SpwFitCall *self, const SpwCli *cli, guint index)
{
  const SpwCatalogEntry *entry = g_ptr_array_index (self->catalog->entries, index);

  return (SpwFitQuestion){
    .entry = entry,
    .options = &entry->options,
    .loads = self->catalog->loads,
    .snapshot = self->machine != NULL ? spw_monitor_get_snapshot (cli->monitor) : NULL,
    .machine = self->machine,
    .named = self->named,
    .host = cli->options.connect,
  };
}

void
spw_fit_call_clear (SpwFitCall *self)
{
  g_clear_pointer (&self->catalog, spw_catalog_unref);
  g_clear_pointer (&self->machine, g_array_unref);
  g_clear_pointer (&self->named, g_array_unref);
}
