/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Why a model does not start, and what an estimate leaves out or assumes. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "models/fit/spw-fit-phrases.h"
#include "snapshot/spw-slots.h"

static void
note_pool (GStrv *notes, const SpwFit *fit)
{
  const SpwEstimate *estimate = &fit->estimate;
  g_autofree char *weights = spw_format_size (estimate->shares[fit->tightest].weights);
  g_autofree char *pool = spw_format_size (estimate->shares[fit->tightest].cache);
  g_autofree char *request = spw_format_size (estimate->request_cache);
  char digits[SPW_DIGITS_SIZE];

  if (estimate->refusal == SPW_REFUSAL_NO_POOL)
    /* Translators: a size, and a program's name */
    spw_add_note (notes, _ ("Weights of %s on a GPU leave no cache in what %s reserves."), weights,
                  estimate->engine->title);
  if (estimate->refusal == SPW_REFUSAL_SMALL_POOL)
    spw_add_note (
        notes,
        /* Translators: a number of tokens, and two sizes */
        _ ("One request of %s tokens needs %s of cache on a GPU, and only %s is left for it."),
        spw_print_digits (digits, estimate->options.context), request, pool);
}

static void
note_refusal (GStrv *notes, const SpwFit *fit)
{
  SpwRefusal refusal = fit->estimate.refusal;

  if (refusal == SPW_REFUSAL_FEW_GPUS)
    spw_add_note (notes, _ ("The program would not have the GPUs that it asks for."));
  if (refusal == SPW_REFUSAL_HEADS)
    spw_add_note (notes, _ ("The model’s attention heads cannot be divided among that many GPUs."));
  if (refusal == SPW_REFUSAL_IMBALANCE)
    spw_add_note (
        notes, _ ("SGLang does not start while one of its GPUs has much less free than another."));

  note_pool (notes, fit);
}

static void
note_diffusion (GStrv *notes, const SpwShape *shape)
{
  g_autofree char *denoiser = spw_format_size (shape->denoiser),
                  *encoders = spw_format_size (shape->text_encoders);
  g_autofree char *rest = spw_format_size (
      spw_size_subtract (spw_shape_get_weights (shape), shape->denoiser + shape->text_encoders));
  g_autofree char *largest = spw_format_size (shape->largest_part);

  spw_add_note (
      notes,
      _ ("Working memory is not included. It grows with pixels and frames, and no header tells it."));
  spw_add_note (
      notes,
      /* Translators: four sizes */
      _ ("The denoiser has %s, the text encoders %s and the rest %s. A program that offloads, as ComfyUI does, needs room for %s at a time, and with less is slow rather than failing."),
      denoiser, encoders, rest, largest);
}

static void
note_model_doubts (GStrv *notes, const SpwFit *fit)
{
  const SpwShape *shape = fit->estimate.shape;
  g_auto (GStrv) options = g_strdupv (fit->estimate.options.uncovered);
  g_autofree char *list = NULL;

  spw_words_add (&options, fit->estimate.uncovered);
  list = g_strjoinv (", ", options);
  if (fit->doubts & SPW_DOUBT_OPTIONS)
    spw_add_note (notes,
                  /* Translators: %s is a list of options */
                  _ ("The estimate does not cover these options, which can change the need: %s."),
                  list);
  if (fit->doubts & SPW_DOUBT_CACHE)
    spw_add_note (
        notes, _ ("The cache of the architecture “%s” is not covered, so the need may be far off."),
        shape->has_own_cache ? shape->architecture : fit->estimate.draft->architecture);

  if (shape->kind == SPW_SHAPE_DIFFUSION)
    note_diffusion (notes, shape);
  if (shape->kind == SPW_SHAPE_OTHER)
    spw_add_note (
        notes,
        _ ("Working memory is not included, since no config.json describes it as a language model."));
  if (shape->kind == SPW_SHAPE_ABSENT)
    spw_add_note (notes,
                  _ ("The model is not downloaded yet, so it may not fit in what is reserved."));
}

/* Sentences on what could change the answer, but for what the engine's own notes tell. */
GStrv
spw_fit_list_doubts (const SpwFit *fit)
{
  GStrv notes = g_new0 (char *, 1);

  if (fit->doubts & SPW_DOUBT_FREE)
    spw_add_note (&notes, _ ("Free memory is unknown."));
  if (fit->doubts & SPW_DOUBT_MASK)
    spw_add_note (
        &notes,
        /* Translators: %s is a variable */
        _ ("%s is set, so the model may get another GPU than is judged here. Name it with --gpu."),
        fit->question.entry->unclear_mask);
  if (fit->doubts & SPW_DOUBT_ORDER)
    spw_add_note (
        &notes,
        _ ("The GPUs are unlike, so the program may number them in another order. Name them in its order with --gpu."));

  note_model_doubts (&notes, fit);
  return notes;
}

static void
note_gpus (GStrv *notes, const SpwFit *fit, const SpwFitAdvice *advice)
{
  const SpwFitGpu *other = advice->roomier;
  g_autofree char *size = other != NULL ? spw_format_size (other->free) : NULL;

  if (other != NULL)
    /* Translators: a GPU's number, its name and a size */
    spw_add_note (notes, _ ("It fits on GPU %u (%s), which has %s free."),
                  spw_slot_get_gpu_index (other->slot, fit->question.snapshot), other->slot->name,
                  size);
  if (fit->estimate.gpus[fit->tightest].is_integrated)
    spw_add_note (notes,
                  _ ("This GPU shares the RAM, so what is moved to the CPU still takes memory."));
}

/* The tests hold these against llama.cpp, or against transformers. */
static void
note_architecture (GStrv *notes, const SpwShape *shape)
{
  static const char *const in_gguf[] = { "deepseek2",     "gemma3",    "gemma4", "gpt-oss",
                                         "granitehybrid", "llama",     "llama4", "nemotron_h",
                                         "nomic-bert",    "phi3",      "qwen3",  "qwen35",
                                         "qwen3moe",      "qwen3next", NULL };
  static const char *const in_safetensors[] = {
    "deepseek_v3",  "gemma2",           "gemma3_text", "gemma4_text", "gpt2",
    "gpt_oss",      "granitemoehybrid", "lfm2",        "llama",       "llama4_text",
    "mistral",      "nemotron_h",       "phi3",        "qwen2",       "qwen3",
    "qwen3_5_text", "qwen3_moe",        "qwen3_next",  NULL
  };
  gboolean is_gguf = shape->format == SPW_FORMAT_GGUF;

  if (shape->kind == SPW_SHAPE_LANGUAGE && !shape->has_own_cache &&
      !g_strv_contains (is_gguf ? in_gguf : in_safetensors, shape->architecture))
    spw_add_note (
        notes,
        /* Translators: the names of an architecture and of a program */
        _ ("The architecture “%s” has not been checked against %s. The general rules mostly err high."),
        shape->architecture, is_gguf ? spw_llama_cpp_engine.title : spw_transformers_engine.title);
}

static void
note_options (GStrv *notes, const SpwFit *fit)
{
  const SpwLoadOptions *options = &fit->estimate.options;
  const SpwShape *shape = fit->estimate.shape;
  const SpwCatalogEntry *entry = fit->question.entry;
  g_autofree char *ignored = options->ignored != NULL ? g_strjoinv (", ", options->ignored) : NULL;

  note_architecture (notes, shape);
  if (ignored != NULL)
    /* Translators: %s is a list of options */
    spw_add_note (notes, _ ("The estimate does not take these options into account: %s."), ignored);
  if (shape->kind == SPW_SHAPE_LANGUAGE && shape->context_length == 0 &&
      fit->question.options->context <= 0)
    spw_add_note (notes, _ ("The file does not tell its context, so 4096 is assumed."));
  if (options->context > spw_estimate_get_context_limit (&fit->estimate))
    spw_add_note (notes, _ ("The context is longer than the model was trained for."));

  if (spw_catalog_entry_is_from (entry, SPW_ORIGIN_LM_STUDIO))
    spw_words_add (
        notes,
        entry->has_saved_options
            ? _ ("This goes by the settings that LM Studio has saved for the model.")
            : _ ("No settings of LM Studio’s were found for the model, so this goes by its defaults."));
}

/* Sentences, the most useful first. */
GStrv
spw_fit_list_notes (const SpwFit *fit, const SpwFitAdvice *advice)
{
  g_autofree char *estimate = spw_format_size (fit->plain_need);
  GStrv notes = spw_fit_list_doubts (fit);

  note_refusal (&notes, fit);
  if (fit->is_loaded)
    spw_add_note (&notes, _ ("It is loaded already, so this is about a second copy."));
  if (fit->estimate.is_measured)
    spw_add_note (
        &notes,
        /* Translators: %s is a size */
        _ ("The need was measured when it last loaded on this GPU with these options. The estimate is %s."),
        estimate);
  if (fit->is_shortened && fit->estimate.engine == &spw_llama_cpp_engine)
    spw_add_note (
        &notes,
        _ ("No context is given, so llama.cpp’s own --fit would shrink it rather than fail."));

  note_gpus (&notes, fit, advice);
  if (!(fit->doubts & SPW_DOUBT_FREE))
    fit->estimate.engine->add_notes (&fit->estimate, &notes);
  if (!fit->estimate.is_measured)
    note_options (&notes, fit);

  return notes;
}
