/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/engines/spw-engine.h"

static const SpwEngine *const engines[] = {
  &spw_llama_cpp_engine,
  &spw_transformers_engine,
  &spw_vllm_engine,
  &spw_sglang_engine,
};

/* The engine that @options are for. */
const SpwEngine *
spw_engine_get (const SpwLoadOptions *options)
{
  for (guint i = 0; i < G_N_ELEMENTS (engines); i++)
    if (g_strcmp0 (engines[i]->name, options->engine) == 0)
      return engines[i];

  return &spw_llama_cpp_engine;
}

/* NULL if the word @path of a command line starts no engine. */
const SpwEngine *
spw_engine_find_by_program (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);

  for (guint i = 0; i < G_N_ELEMENTS (engines); i++)
    if (engines[i]->program != NULL &&
        g_regex_match_simple (engines[i]->program, name, G_REGEX_RAW, 0))
      return engines[i];

  return NULL;
}

void
spw_add_note (GStrv *notes, const char *format, ...)
{
  g_autofree char *note = NULL;
  va_list args;

  va_start (args, format);
  note = g_strdup_vprintf (format, args);
  va_end (args);

  spw_words_add (notes, note);
}

/* Appends a space, @option and its @value. */
void
spw_spell_option (GString *line, const char *option, gint64 value)
{
  g_string_append_printf (line, " %s %" G_GINT64_FORMAT, option, value);
}
