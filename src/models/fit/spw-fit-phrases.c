/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/fit/spw-fit-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "models/formats/spw-quantization.h"
#include "snapshot/wording/spw-phrases.h"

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

/* "Q4_K_M · 8.4 GiB · Ollama". @entry has a shape. */
char *
spw_describe_entry (const SpwCatalogEntry *entry)
{
  g_autofree char *quantization = spw_quantization_name (entry->shape, entry->path);
  g_autofree char *size = spw_format_size (entry->shape->file_size);

  if (quantization == NULL)
    return g_strjoin (" · ", size, spw_describe_origin (entry), NULL);

  return g_strjoin (" · ", quantization, size, spw_describe_origin (entry), NULL);
}

static char *
join_names (const GPtrArray *models)
{
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < models->len; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "",
                            ((const SpwModelSample *) models->pdata[i])->name);

  return g_string_free (names, FALSE);
}

/* "61k", rounded down, so that the figure still fits when it is typed. */
char *
spw_format_tokens (gint64 tokens)
{
  if (tokens < 1024)
    return g_strdup_printf ("%" G_GINT64_FORMAT, tokens);

  return g_strdup_printf ("%" G_GINT64_FORMAT "k", tokens / 1024);
}

static char *
label_refusal (const SpwFit *fit)
{
  g_autofree char *names = join_names (fit->unload);

  if (fit->unload->len > 0)
    /* Translators: %s is the names of models */
    return g_strdup_printf (_ ("Fits if you unload %s"), names);
  if (fit->estimate.engine->reserves || fit->estimate.refusal != SPW_REFUSAL_NONE)
    return g_strdup (_ ("Will not start"));

  return g_strdup (_ ("Too large"));
}

/* "Fits", "Fits up to 61k", "Tight", "Too large" and so on. */
char *
spw_label_fit (const SpwFit *fit)
{
  g_autofree char *context = spw_format_tokens (fit->estimate.options.context);
  gboolean lacks_only_work = fit->doubts == SPW_DOUBT_WORK && !fit->estimate.engine->reserves;

  if (fit->verdict == SPW_FIT_UNKNOWN)
    return g_strdup (lacks_only_work ? _ ("The weights fit") : _ ("Cannot tell"));
  if (fit->verdict == SPW_FIT_FITS && fit->is_shortened)
    /* Translators: %s is a number of tokens, such as “61k” */
    return g_strdup_printf (_ ("Fits up to %s"), context);
  if (fit->verdict == SPW_FIT_FITS)
    return g_strdup (_ ("Fits"));

  return fit->verdict == SPW_FIT_TIGHT ? g_strdup (_ ("Tight")) : label_refusal (fit);
}

/* The same for a list, which does not show the GPUs: "Fits up to 61k on 2 GPUs", or "Loaded". */
char *
spw_label_listed_fit (const SpwFit *fit)
{
  g_autofree char *label = NULL;
  guint n_gpus = 0;

  if (fit->is_loaded)
    return g_strdup (_ ("Loaded"));

  label = spw_label_fit (fit);
  for (guint i = 0; i < fit->estimate.n_gpus; i++)
    n_gpus += fit->estimate.shares[i].need > 0;
  if (n_gpus < 2 || (fit->verdict != SPW_FIT_FITS && fit->verdict != SPW_FIT_TIGHT))
    return g_steal_pointer (&label);

  /* Translators: a verdict such as “Fits up to 61k”, and a number from 2 on */
  return g_strdup_printf (_ ("%s on %u GPUs"), label, n_gpus);
}

/* "qwen3-14b needs about 13.9 GiB at a context of 32768, and 15.2 GiB is free." */
char *
spw_describe_fit (const SpwFit *fit)
{
  g_autofree char *need = spw_format_size (fit->total.need);
  g_autofree char *free = spw_format_size (fit->doubts & SPW_DOUBT_FREE ? SPW_UNKNOWN : fit->free);
  const char *name = fit->question.entry->name;
  char digits[SPW_DIGITS_SIZE];

  if (fit->estimate.engine->reserves)
    /* Translators: a program's name, a size, a model's name and a size */
    return g_strdup_printf (_ ("%s will reserve %s for %s, and %s is free."),
                            fit->estimate.engine->title, need, name, free);
  if (fit->estimate.shape->kind != SPW_SHAPE_LANGUAGE)
    /* Translators: a model's name and two sizes */
    return g_strdup_printf (_ ("%s needs at least %s, and %s is free."), name, need, free);

  /* Translators: a model's name, a size, a number of tokens and a size */
  return g_strdup_printf (_ ("%s needs about %s at a context of %s, and %s is free."), name, need,
                          spw_print_digits (digits, fit->estimate.options.context), free);
}

/* A dash for what is no language model. */
char *
spw_format_fit_context (const SpwFit *fit)
{
  if (fit->estimate.shape->kind != SPW_SHAPE_LANGUAGE)
    return g_strdup (SPW_DASH);

  return g_strdup_printf ("%" G_GINT64_FORMAT, fit->estimate.options.context);
}

char *
spw_format_fit_need (const SpwFit *fit)
{
  return spw_format_estimate (spw_format_size (fit->total.need), !fit->estimate.is_measured);
}

char *
spw_describe_fit_parts (const SpwFit *fit)
{
  g_autofree char *weights = spw_format_size (fit->total.weights),
                  *cache = spw_format_size (fit->total.cache);
  g_autofree char *compute = spw_format_size (fit->total.compute),
                  *overhead = spw_format_size (fit->total.overhead);

  /* Translators: four sizes */
  return g_strdup_printf (_ ("Weights %s · Cache %s · Compute %s · Overhead %s"), weights, cache,
                          compute, overhead);
}

/* Names the estimate's GPU at @index. */
char *
spw_describe_fit_gpu (const SpwFit *fit, guint index)
{
  const SpwDeviceSample *slot = fit->estimate.gpus[index].slot;

  return slot != NULL ? spw_describe_slot (fit->question.snapshot, slot)
                      : g_strdup_printf (_ ("GPU %u"), index);
}

/* "GPU 1 (GeForce RTX 3090) gets 19.8 GiB, and has 23.7 GiB free." */
char *
spw_describe_share (const SpwFit *fit, guint index)
{
  g_autofree char *gpu = spw_describe_fit_gpu (fit, index);
  g_autofree char *need = spw_format_size (fit->estimate.shares[index].need);
  g_autofree char *free = spw_format_size (fit->estimate.gpus[index].free);

  /* Translators: a GPU and two sizes */
  return g_strdup_printf (_ ("%s gets %s, and has %s free."), gpu, need, free);
}

/* NULL unless it fits and could have more context. */
char *
spw_describe_headroom (const SpwFit *fit, const SpwFitAdvice *advice)
{
  char digits[SPW_DIGITS_SIZE];

  if (fit->verdict != SPW_FIT_FITS || advice->max_context <= fit->estimate.options.context)
    return NULL;

  /* Translators: %s is a number of tokens */
  return g_strdup_printf (_ ("There is room for a context of up to %s."),
                          spw_print_digits (digits, advice->max_context));
}

/* The heading before the way at @index. NULL if it is under the one before. */
const char *
spw_introduce_way (const SpwFitAdvice *advice, guint index)
{
  if (index == 0)
    return advice->has_plan ? _ ("To make room:") : _ ("One change makes room:");

  return index == 1 && advice->has_plan ? _ ("Or with one change:") : NULL;
}

/* "Unload qwen3:14b + Set the context" */
char *
spw_describe_way (const SpwWay *way)
{
  static const struct
  {
    SpwChanges change;
    const char *phrase;
  } phrases[] = {
    { SPW_CHANGE_PARALLEL, N_ ("Change the number of GPUs") },
    { SPW_CHANGE_FRACTION, N_ ("Change what it reserves") },
    { SPW_CHANGE_CONTEXT, N_ ("Set the context") },
    { SPW_CHANGE_CACHE, N_ ("Quantize the cache") },
    { SPW_CHANGE_EXPERTS, N_ ("Keep experts on the CPU") },
    { SPW_CHANGE_LAYERS, N_ ("Put fewer layers on the GPU") },
    { SPW_CHANGE_SPLIT, N_ ("Split it differently") },
  };
  g_autofree char *names = join_names (way->unload);
  g_auto (GStrv) parts = g_new0 (char *, 1);

  if (way->unload->len > 0)
    /* Translators: %s is the names of models */
    spw_add_note (&parts, _ ("Unload %s"), names);
  for (guint i = 0; i < G_N_ELEMENTS (phrases); i++)
    if (way->changes & phrases[i].change)
      spw_words_add (&parts, _ (phrases[i].phrase));

  return g_strjoinv (" + ", parts);
}

/* Lines to paste, in the words of the model's engine. */
GStrv
spw_way_spell_options (const SpwWay *way)
{
  GStrv lines = g_new0 (char *, 1);

  way->estimate.engine->spell (&way->estimate, way->changes, &lines);
  return lines;
}

/* The same, after a command for each model to unload. @host is NULL for this machine. */
GStrv
spw_way_spell (const SpwWay *way, const char *host)
{
  g_autofree char *quoted = host != NULL ? spw_text_quote (host) : NULL;
  g_autofree char *connect =
      host != NULL ? g_strconcat (" --connect ", quoted, NULL) : g_strdup ("");
  GStrv lines = g_new0 (char *, 1);

  for (guint i = 0; i < way->unload->len; i++)
    {
      g_autofree char *name =
          spw_text_quote (((const SpwModelSample *) way->unload->pdata[i])->name);

      spw_add_note (&lines, "spillwayctl unload %s%s", name, connect);
    }

  way->estimate.engine->spell (&way->estimate, way->changes, &lines);
  return lines;
}
