/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl fit */

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>

#include "cli/spw-fit-call.h"
#include "cli/spw-gate.h"
#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-view-fit.h"
#include "models/engines/spw-llama-options.h"
#include "models/fit/spw-fit-json.h"
#include "models/formats/spw-model-file.h"
#include "models/hub/spw-hub.h"
#include "models/spw-lookup.h"
#include "settings/spw-settings.h"
#include "snapshot/spw-model-name.h"

static SpwSize free_sizes[SPW_MAX_MODEL_GPUS], margin, overhead;
static guint n_free_sizes;
static gint64 context = SPW_UNKNOWN;
static gboolean all_logits, reads_stdin;

static gboolean
parse_size (const char *option, const char *value, SpwSize *size, GError **error)
{
  if (!spw_gate_parse_size (option, g_str_equal (value, "0") ? "0B" : value, size, error))
    return FALSE;
  if (size == &margin || size->kind == SPW_SIZE_BYTES)
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               /* Translators: %s is an option */
               _ ("%s takes a size such as 8G, and no share."), option);
  return FALSE;
}

static gboolean
parse_amount (const char *option, const char *value, gpointer data, GError **error)
{
  return parse_size (option, value, g_str_equal (option, "--margin") ? &margin : &overhead, error);
}

/* A comma can be a decimal point, so the sizes of several GPUs are joined by a plus. */
static gboolean
parse_free (const char *option, const char *value, gpointer data, GError **error)
{
  g_auto (GStrv) words = g_strsplit (value, "+", -1);

  n_free_sizes = MAX (g_strv_length (words), 1);
  if (n_free_sizes > SPW_MAX_MODEL_GPUS)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                           _ ("--free takes up to 16 sizes."));
      return FALSE;
    }

  for (guint i = 0; i < n_free_sizes; i++)
    if (!parse_size (option, words[i] != NULL ? words[i] : "", &free_sizes[i], error))
      return FALSE;

  return TRUE;
}

static gboolean
parse_context (const char *option, const char *value, gpointer data, GError **error)
{
  g_auto (SpwLoadOptions) options = { 0 };

  if (!spw_llama_set_option (&options, "--ctx-size", value, error))
    return FALSE;

  context = options.context;
  return TRUE;
}

/* The other end of spw-catalog-agent.h. */
static void
answer_parent (SpwCli *cli)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (STDIN_FILENO, FALSE);
  g_autoptr (GDataInputStream) input = g_data_input_stream_new (stream);
  g_autofree char *line = g_data_input_stream_read_line (input, NULL, NULL, NULL);
  g_auto (SpwQuery) query = { NULL };
  g_autoptr (GSettings) settings = NULL;
  g_autoptr (SpwCatalog) catalog = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *answer = NULL;

  if (!spw_query_parse (&query, line != NULL ? line : "", &error))
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Standard input: %s"), error->message);
      return;
    }

  /* A parent on another machine does not know this one's settings. */
  settings = query.folders == NULL && query.pid <= 0 ? spw_settings_open () : NULL;
  if (settings != NULL)
    spw_query_read_settings (&query, settings);
  if (query.sysroot == NULL)
    query.sysroot = g_strdup (cli->options.sysroot);

  spw_cli_protect_output (cli);
  catalog = spw_look_up (&query, &error);
  answer = spw_catalog_to_json (catalog, error);
  spw_cli_write (cli, answer);
}

/* Keeps only the first of the leading @words that are parts of one model, as a shell expands
 * “model-*.gguf”. Any part stands for the whole. */
static void
drop_further_parts (GStrv words)
{
  while (words[0] != NULL && words[1] != NULL)
    {
      g_autofree char *one = spw_model_file_get_whole (words[0]);
      g_autofree char *other = spw_model_file_get_whole (words[1]);

      if (!g_str_equal (one, other))
        break;

      g_free (words[1]);
      memmove (&words[1], &words[2], (g_strv_length (&words[2]) + 1) * sizeof *words);
    }
}

/* GLib drops a "--" that no option follows, so a model is told from a command by what comes after
 * it. That is nullable. */
static gboolean
is_model (const char *word, const char *next)
{
  if (spw_is_hub_address (word))
    return TRUE;
  if (*word == '-')
    return FALSE;

  return next != NULL ? g_str_equal (next, "--") : !g_str_has_suffix (word, "llama-server");
}

static void
take_arguments (SpwQuery *query, GStrv words)
{
  if (words[0] != NULL && is_model (words[0], words[1]))
    query->model = g_strdup (*words++);
  query->arguments = g_strdupv (words + (g_strcmp0 (words[0], "--") == 0));
}

/* Without --gpu, each size of --free is a GPU of that size. */
static void
make_up_gpus (SpwFitCall *call, const SpwCli *cli)
{
  call->named = spw_fit_gpus_new ();
  for (guint i = 0; i < n_free_sizes; i++)
    {
      SpwFitGpu gpu = { .capacity = spw_size_resolve (&free_sizes[i], 0),
                        .learned_overhead = SPW_UNKNOWN };
      gint64 low;

      spw_thresholds_resolve (&cli->options.thresholds, gpu.capacity, &low, &gpu.margin);
      g_array_append_val (call->named, gpu);
    }
}

/* @gpus is nullable. */
static void
apply_sizes (GArray *gpus, gboolean is_named)
{
  for (guint i = 0; gpus != NULL && i < gpus->len; i++)
    {
      SpwFitGpu *gpu = &g_array_index (gpus, SpwFitGpu, i);

      if (is_named && n_free_sizes > 0)
        gpu->free = spw_size_resolve (&free_sizes[i], 0);
      if (margin.kind != SPW_SIZE_UNSET)
        gpu->margin = spw_size_resolve (&margin, gpu->capacity);
      gpu->margin = MAX (gpu->margin, 0);
      gpu->overhead = spw_size_resolve (&overhead, 0);
    }
}

/* Returns FALSE if the command has finished. */
static gboolean
read_gpus (SpwFitCall *call, SpwCli *cli)
{
  if (n_free_sizes > 0 && cli->options.gpu == NULL)
    make_up_gpus (call, cli);
  else if (!spw_fit_call_read_gpus (call, cli))
    {
      if (cli->status == SPW_EXIT_FAILED && cli->options.connect == NULL)
        spw_cli_warn (cli, _ ("With “--free SIZE”, no GPU is needed."));
      return FALSE;
    }

  if (n_free_sizes > 0 && n_free_sizes != call->named->len)
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE,
                    _ ("--free needs one size for each GPU of --gpu, as in “24G+12G”."));
      return FALSE;
    }

  apply_sizes (call->machine, FALSE);
  apply_sizes (call->named, TRUE);
  return TRUE;
}

static void
apply_options (SpwCatalog *catalog)
{
  for (guint i = 0; i < catalog->entries->len; i++)
    {
      SpwLoadOptions *options = &((SpwCatalogEntry *) catalog->entries->pdata[i])->options;

      if (spw_is_known (context))
        options->context = context;
      if (all_logits)
        options->all_logits = TRUE;
    }
}

static int
get_status (SpwFitVerdict verdict)
{
  if (verdict == SPW_FIT_UNKNOWN)
    return SPW_EXIT_FAILED;

  return verdict == SPW_FIT_NO ? SPW_EXIT_UNMET : SPW_EXIT_DONE;
}

/* Returns the exit status. */
static int
print_entry (SpwCli *cli, const SpwFitQuestion *question)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (spw_cli_get_width (cli), cli->ascii, NULL);
  const SpwCatalogEntry *entry = question->entry;
  g_autofree char *line = NULL;
  g_auto (SpwFit) fit = { 0 };

  if (entry->shape != NULL)
    spw_fit_judge (&fit, question);

  if (cli->json)
    {
      line = entry->shape != NULL ? spw_fit_to_json (&fit) : spw_fit_problem_to_json (entry);
      spw_cli_write (cli, line);
    }
  else if (entry->shape != NULL)
    {
      spw_view_draw_fit (&fit, screen);
      spw_print_screen (cli, screen);
    }

  return get_status (fit.verdict);
}

static void
print_list (SpwCli *cli, const SpwFitCall *call)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (
      spw_cli_is_terminal (cli) ? spw_cli_get_width (cli) : G_MAXUINT16, cli->ascii, NULL);

  if (!cli->json)
    {
      spw_view_draw_fits (call->catalog, spw_fit_call_get_question (call, cli, 0), screen);
      spw_print_screen (cli, screen);
    }

  for (guint i = 0; i < call->catalog->entries->len && !cli->finished; i++)
    {
      SpwFitQuestion question = spw_fit_call_get_question (call, cli, i);

      if (cli->json)
        print_entry (cli, &question);
      else if (question.entry->problem != NULL)
        spw_cli_warn (cli, "%s: %s", question.entry->name, question.entry->problem);
    }
}

static void
answer (SpwCli *cli, SpwFitCall *call)
{
  SpwCatalog *catalog = call->catalog;
  SpwFitQuestion question;

  for (guint i = 0; catalog->problems != NULL && catalog->problems[i] != NULL; i++)
    spw_cli_warn (cli, "%s", catalog->problems[i]);
  if (catalog->entries->len == 0)
    spw_cli_warn (
        cli,
        _ ("No models were found. Name a file, or add its folder to the setting model-folders."));
  if (catalog->entries->len == 0 || !read_gpus (call, cli))
    return;

  apply_options (catalog);
  question = spw_fit_call_get_question (call, cli, 0);
  if (catalog->is_list)
    print_list (cli, call);
  else
    spw_cli_finish (cli, print_entry (cli, &question));

  spw_cli_finish (cli, SPW_EXIT_DONE);
}

static void
run_fit (SpwCli *cli)
{
  g_auto (SpwQuery) query = { NULL };
  g_auto (SpwFitCall) call = { NULL };
  GStrv words = cli->arguments;

  if (reads_stdin)
    {
      answer_parent (cli);
      return;
    }

  drop_further_parts (words);
  if (words[0] != NULL && words[1] != NULL && spw_is_model_file (words[0]) &&
      spw_is_model_file (words[1]))
    {
      /* Translators: two file names */
      spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("“%s” and “%s” are two models. Name one at a time."),
                    words[0], words[1]);
      return;
    }

  take_arguments (&query, words);
  if (spw_fit_call_look_up (&call, cli, &query))
    answer (cli, &call);
}

static const GOptionEntry entries[] = {
  { "ctx", 0, 0, G_OPTION_ARG_CALLBACK, parse_context, N_ ("Judge with this context, such as 32k"),
    N_ ("TOKENS") },
  { "free", 0, 0, G_OPTION_ARG_CALLBACK, parse_free,
    N_ ("Judge against this much free memory, such as 24G+12G, with no GPU"), N_ ("SIZE") },
  { "margin", 0, 0, G_OPTION_ARG_CALLBACK, parse_amount,
    N_ ("Keep this much free, in place of the critical threshold"), N_ ("SIZE") },
  { "overhead", 0, 0, G_OPTION_ARG_CALLBACK, parse_amount,
    N_ ("Count this much for the driver on each GPU"), N_ ("SIZE") },
  { "all-logits", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &all_logits },
  { "stdin", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &reads_stdin },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_fit_command = {
  .name = "fit",
  .parameters = "[MODEL] [-- COMMAND…]",
  .summary = N_ ("Tell whether a model will fit, and what would make it"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_SERVER | SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .heeds_masks = TRUE,
  .run = run_fit,
};
