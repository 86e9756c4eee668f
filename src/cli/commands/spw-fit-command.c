/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl fit */

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>

#include "cli/spw-fit-call.h"
#include "cli/spw-gate.h"
#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-view-fit.h"
#include "models/formats/spw-model-file.h"
#include "models/spw-lookup.h"
#include "settings/spw-settings.h"
#include "snapshot/wording/spw-phrases.h"

static SpwSize free_size, margin, overhead;
static gint64 context = SPW_UNKNOWN;
static gboolean all_logits, reads_stdin;

static gboolean
parse_size (const char *option, const char *value, gpointer data, GError **error)
{
  SpwSize *size = g_str_equal (option, "--free") ? &free_size : &overhead;

  if (g_str_equal (option, "--margin"))
    size = &margin;
  if (!spw_gate_parse_size (option, g_str_equal (value, "0") ? "0B" : value, size, error))
    return FALSE;
  if (size == &margin || size->kind == SPW_SIZE_BYTES)
    return TRUE;

  /* Translators: %s is an option */
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("%s takes a size such as 8G, and no share."), option);
  return FALSE;
}

static gboolean
parse_context (const char *option, const char *value, gpointer data, GError **error)
{
  g_auto (SpwLoadOptions) options = { 0 };

  if (!spw_load_options_set (&options, "--ctx-size", value, error))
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
      g_autofree char *one = spw_model_file_get_first_part (words[0]);
      g_autofree char *other = spw_model_file_get_first_part (words[1]);

      if (!g_str_equal (one, other))
        break;

      g_free (words[1]);
      memmove (&words[1], &words[2], (g_strv_length (&words[2]) + 1) * sizeof *words);
    }
}

/* GLib drops a "--" that no option follows, so a model is told from a command by what comes after
 * it. */
static void
take_arguments (SpwQuery *query, GStrv words)
{
  gboolean is_model = words[0] != NULL && words[0][0] != '-' &&
                      (words[1] != NULL ? g_str_equal (words[1], "--")
                                        : !g_str_has_suffix (words[0], "llama-server"));

  if (is_model)
    query->model = g_strdup (*words++);
  query->arguments = g_strdupv (words + (g_strcmp0 (words[0], "--") == 0));
}

/* Returns FALSE if the command has finished. */
static gboolean
ask (SpwCli *cli, SpwFitQuestion *question)
{
  gboolean needs_gpu = free_size.kind == SPW_SIZE_UNSET || cli->options.gpu != NULL;
  gint64 capacity = spw_size_resolve (&free_size, 0), low;

  if (needs_gpu && !spw_fit_call_ask_gpu (cli, question))
    {
      if (cli->status == SPW_EXIT_FAILED && cli->options.connect == NULL)
        spw_cli_warn (cli, _ ("With “--free SIZE”, no GPU is needed."));
      return FALSE;
    }

  if (needs_gpu)
    capacity = question->device->capacity;
  else
    spw_thresholds_resolve (&cli->options.thresholds, capacity, &low, &question->margin);

  if (free_size.kind != SPW_SIZE_UNSET)
    question->free = spw_size_resolve (&free_size, 0);
  if (margin.kind != SPW_SIZE_UNSET)
    question->margin = spw_size_resolve (&margin, capacity);
  question->overhead = spw_size_resolve (&overhead, 0);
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

/* Returns the verdict. @question lacks its entry and options. */
static SpwFitVerdict
print_entry (SpwCli *cli, const SpwCatalogEntry *entry, SpwFitQuestion question)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (spw_cli_get_width (cli), cli->ascii, NULL);
  g_autofree char *gpu_name =
      question.device != NULL ? spw_describe_slot (question.snapshot, question.device) : NULL;
  g_autofree char *line = NULL;
  g_auto (SpwFit) fit = { 0 };

  question.entry = entry;
  question.options = &entry->options;
  if (entry->shape != NULL)
    spw_fit_judge (&fit, &question);

  if (cli->json)
    {
      line = entry->shape != NULL ? spw_fit_to_json (&fit) : spw_fit_problem_to_json (entry);
      spw_cli_write (cli, line);
    }
  else if (entry->shape != NULL)
    {
      spw_view_draw_fit (&fit, gpu_name, screen);
      spw_print_screen (cli, screen);
    }

  return fit.verdict;
}

static void
print_list (SpwCli *cli, const SpwCatalog *catalog, const SpwFitQuestion *question)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (
      spw_cli_is_terminal (cli) ? spw_cli_get_width (cli) : G_MAXUINT16, cli->ascii, NULL);

  if (!cli->json)
    {
      spw_view_draw_fits (catalog, *question, screen);
      spw_print_screen (cli, screen);
    }

  for (guint i = 0; i < catalog->entries->len && !cli->finished; i++)
    {
      const SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, i);

      if (cli->json)
        print_entry (cli, entry, *question);
      else if (entry->problem != NULL)
        spw_cli_warn (cli, "%s: %s", entry->name, entry->problem);
    }
}

static void
run_fit (SpwCli *cli)
{
  g_auto (SpwQuery) query = { NULL };
  g_autoptr (SpwCatalog) catalog = NULL;
  SpwFitQuestion question = { NULL };
  GStrv words = cli->arguments;

  if (reads_stdin)
    {
      answer_parent (cli);
      return;
    }

  drop_further_parts (words);
  if (words[0] != NULL && words[1] != NULL && g_str_has_suffix (words[0], ".gguf") &&
      g_str_has_suffix (words[1], ".gguf"))
    {
      /* Translators: two file names */
      spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("“%s” and “%s” are two models. Name one at a time."),
                    words[0], words[1]);
      return;
    }

  take_arguments (&query, words);
  catalog = spw_fit_call_look_up (cli, &query);
  for (guint i = 0; catalog != NULL && catalog->problems != NULL && catalog->problems[i] != NULL;
       i++)
    spw_cli_warn (cli, "%s", catalog->problems[i]);
  if (catalog != NULL && catalog->entries->len == 0)
    spw_cli_warn (
        cli,
        _ ("No models were found. Name a GGUF file, or add its folder to the setting model-folders."));
  if (catalog == NULL || catalog->entries->len == 0 || !ask (cli, &question))
    return;

  apply_options (catalog);
  question.loads = catalog->loads;
  if (catalog->is_list)
    print_list (cli, catalog, &question);
  else if (print_entry (cli, catalog->entries->pdata[0], question) == SPW_FIT_NO)
    spw_cli_finish (cli, SPW_EXIT_UNMET);

  spw_cli_finish (cli, SPW_EXIT_DONE);
}

static const GOptionEntry entries[] = {
  { "ctx", 0, 0, G_OPTION_ARG_CALLBACK, parse_context, N_ ("Judge with this context, such as 32k"),
    N_ ("TOKENS") },
  { "free", 0, 0, G_OPTION_ARG_CALLBACK, parse_size,
    N_ ("Judge against this much free memory, with no GPU"), N_ ("SIZE") },
  { "margin", 0, 0, G_OPTION_ARG_CALLBACK, parse_size,
    N_ ("Keep this much free, in place of the critical threshold"), N_ ("SIZE") },
  { "overhead", 0, 0, G_OPTION_ARG_CALLBACK, parse_size,
    N_ ("Count this much for the driver, in place of 500M"), N_ ("SIZE") },
  { "all-logits", 0, 0, G_OPTION_ARG_NONE, &all_logits,
    N_ ("Judge for a llama.cpp from before June 2026"), NULL },
  { "stdin", 0, 0, G_OPTION_ARG_NONE, &reads_stdin,
    N_ ("Describe the models that standard input asks for, to another Spillway"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_fit_command = {
  .name = "fit",
  .parameters = "[MODEL] [-- LLAMA.CPP…]",
  .summary = N_ ("Tell whether a model will fit, and what would make it"),
  .entries = entries,
  .has_json = TRUE,
  .heeds_masks = TRUE,
  .run = run_fit,
};
