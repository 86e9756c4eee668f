/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/fit/spw-fit-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "models/formats/spw-tensor-type.h"

const char *
spw_describe_origin (const SpwCatalogEntry *entry)
{
  static const char *const names[][2] = {
    { SPW_ORIGIN_HUGGING_FACE, "Hugging Face" },
    { SPW_ORIGIN_LLAMA_CPP, "llama.cpp" },
    { SPW_ORIGIN_LM_STUDIO, "LM Studio" },
    { SPW_ORIGIN_OLLAMA, "Ollama" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (spw_catalog_entry_is_from (entry, names[i][0]))
      return names[i][1];

  return _ ("File");
}

static char *
join_unloads (const SpwFit *fit)
{
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < fit->unload->len; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "",
                            ((const SpwModelSample *) fit->unload->pdata[i])->name);

  return g_string_free (names, FALSE);
}

/* "Fits", "Tight", "Fits if you unload X" or "Too large". */
char *
spw_label_fit (const SpwFit *fit)
{
  g_autofree char *names = join_unloads (fit);

  if (fit->verdict == SPW_FIT_UNKNOWN)
    return g_strdup (SPW_DASH);
  if (fit->verdict == SPW_FIT_FITS)
    return g_strdup (_ ("Fits"));
  if (fit->verdict == SPW_FIT_TIGHT)
    return g_strdup (_ ("Tight"));

  /* Translators: %s is the names of models */
  return *names != '\0' ? g_strdup_printf (_ ("Fits if you unload %s"), names)
                        : g_strdup (_ ("Too large"));
}

/* "qwen3-14b needs about 13.9 GiB at a context of 32768, and 15.2 GiB is free." */
char *
spw_describe_fit (const SpwFit *fit)
{
  g_autofree char *need = spw_format_size (fit->need), *free = spw_format_size (fit->question.free);
  char digits[SPW_DIGITS_SIZE];

  /* Translators: a model's name, a size, a number of tokens and a size */
  return g_strdup_printf (_ ("%s needs about %s at a context of %s, and %s is free."),
                          fit->question.entry->name, need,
                          spw_print_digits (digits, fit->options.context), free);
}

char *
spw_describe_fit_parts (const SpwFit *fit)
{
  g_autofree char *weights = spw_format_size (fit->parts.weights),
                  *cache = spw_format_size (fit->parts.cache);
  g_autofree char *compute = spw_format_size (fit->parts.compute),
                  *overhead = spw_format_size (fit->overhead);

  /* Translators: four sizes */
  return g_strdup_printf (_ ("Weights %s · Cache %s · Compute %s · Overhead %s"), weights, cache,
                          compute, overhead);
}

/* NULL unless it fits and could have more context. */
char *
spw_describe_headroom (const SpwFit *fit, const SpwFitAdvice *advice)
{
  char digits[SPW_DIGITS_SIZE];

  if (fit->verdict != SPW_FIT_FITS || advice->max_context <= fit->options.context)
    return NULL;

  /* Translators: %s is a number of tokens */
  return g_strdup_printf (_ ("There is room for a context of up to %s."),
                          spw_print_digits (digits, advice->max_context));
}

static void
way_clear (gpointer way)
{
  g_free (((SpwWay *) way)->what);
  g_free (((SpwWay *) way)->how);
}

/* Takes @how. */
static void
add_way (GArray *ways, const char *what, char *how)
{
  SpwWay way = { g_strdup (what), how };

  g_array_append_val (ways, way);
}

static char *
format_option (const char *option, gint64 value)
{
  return g_strdup_printf ("%s %" G_GINT64_FORMAT, option, value);
}

static void
add_unloading (GArray *ways, const SpwFit *fit)
{
  g_autofree char *names = join_unloads (fit);
  /* Translators: %s is the names of models */
  g_autofree char *what = g_strdup_printf (_ ("Unload %s"), names);
  g_autofree char *host = fit->question.host != NULL ? spw_text_quote (fit->question.host) : NULL;
  GString *how = g_string_new (NULL);

  for (guint i = 0; i < fit->unload->len; i++)
    {
      g_autofree char *name =
          spw_text_quote (((const SpwModelSample *) fit->unload->pdata[i])->name);

      g_string_append_printf (how, "%sspillwayctl unload %s", i > 0 ? "; " : "", name);
      if (host != NULL)
        g_string_append_printf (how, " --connect %s", host);
    }

  add_way (ways, what, g_string_free (how, FALSE));
}

static char *
format_cache_options (const SpwFit *fit, const char *type, gboolean is_ollama)
{
  if (is_ollama)
    return g_strdup_printf ("OLLAMA_FLASH_ATTENTION=1 OLLAMA_KV_CACHE_TYPE=%s", type);

  return g_strdup_printf ("%s-ctk %s -ctv %s", fit->options.flash ? "" : "-fa on ", type, type);
}

/* Of SpwWay, each of which is enough alone, in the words of the model's server. Empty if it fits.
 */
GArray *
spw_fit_list_ways (const SpwFit *fit, const SpwFitAdvice *advice)
{
  GArray *ways = g_array_new (FALSE, FALSE, sizeof (SpwWay));
  gboolean is_ollama = spw_catalog_entry_is_from (fit->question.entry, SPW_ORIGIN_OLLAMA);

  g_array_set_clear_func (ways, way_clear);
  if (fit->verdict < SPW_FIT_TIGHT)
    return ways;

  if (advice->max_context > 0)
    add_way (ways, _ ("Use less context"),
             is_ollama ? format_option ("/set parameter num_ctx",
                                        advice->max_context / fit->options.slots)
                       : format_option ("-c", advice->max_context));
  if (spw_is_known (advice->cache_type))
    add_way (ways, _ ("Quantize the cache"),
             format_cache_options (fit, spw_tensor_type_get (advice->cache_type)->name, is_ollama));
  if (advice->cpu_moe > 0 && !is_ollama)
    add_way (ways, _ ("Keep experts on the CPU"), format_option ("--n-cpu-moe", advice->cpu_moe));
  if (advice->gpu_layers > 0)
    add_way (ways, _ ("Put fewer layers on the GPU"),
             format_option (is_ollama ? "/set parameter num_gpu" : "-ngl", advice->gpu_layers));
  if (fit->unload->len > 0)
    add_unloading (ways, fit);

  return ways;
}
