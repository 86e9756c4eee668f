/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What an estimate leaves out or assumes, and what the server would do with a model that is too
 * large. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "models/fit/spw-fit-phrases.h"
#include "snapshot/spw-slots.h"

/* Vulkan cuts a buffer at this size. */
#define VULKAN_BUFFER SPW_GIB

static void add_note (GStrv *notes, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
add_note (GStrv *notes, const char *format, ...)
{
  g_autofree char *note = NULL;
  va_list args;

  va_start (args, format);
  note = g_strdup_vprintf (format, args);
  va_end (args);

  spw_words_add (notes, note);
}

static void
note_gpus (GStrv *notes, const SpwFit *fit, const SpwFitAdvice *advice)
{
  const SpwDeviceSample *device = fit->question.device, *other = advice->roomier;
  g_autofree char *size = other != NULL ? spw_format_size (other->free) : NULL;

  if (other != NULL)
    /* Translators: a GPU's number, its name and a size */
    add_note (notes, _ ("It fits on GPU %u (%s), which has %s free."),
              spw_slot_get_gpu_index (other, fit->question.snapshot), other->name, size);
  if (advice->fits_in_sum)
    add_note (
        notes,
        _ ("Only the sum of the GPUs has room for it. llama.cpp and Ollama can split a model, but the shares are not estimated."));
  if (device != NULL && device->integrated)
    add_note (notes,
              _ ("This GPU shares the RAM, so what is moved to the CPU still takes memory."));
}

static void
note_shrinking (GStrv *notes, const SpwFit *fit)
{
  const SpwCatalogEntry *entry = fit->question.entry;
  const SpwLoadOptions *given = fit->question.options;
  gint64 target = spw_size_scale (fit->options.fit_target_mib, SPW_MIB);
  gboolean is_ollama = spw_catalog_entry_is_from (entry, SPW_ORIGIN_OLLAMA);
  gboolean may_offload = !spw_is_known (given->gpu_layers);

  if (fit->verdict == SPW_FIT_UNKNOWN || !spw_fit_may_shrink (fit) ||
      fit->need + (is_ollama ? 0 : target) <= fit->question.free)
    return;

  if (is_ollama && may_offload)
    add_note (
        notes,
        _ ("Ollama would not fail. It would unload its other models, or run a part of this one on the CPU, which is far slower."));
  if (!is_ollama && given->context <= 0 && fit->options.context > fit->options.fit_context)
    add_note (
        notes,
        _ ("No context is given, so llama.cpp’s own --fit would shrink it rather than fail."));
  if (!is_ollama && may_offload)
    add_note (
        notes,
        _ ("Where the context cannot give way, llama.cpp’s own --fit would move layers or experts to the CPU, which is far slower."));
}

static void
note_architecture (GStrv *notes, const SpwShape *shape)
{
  static const char *const checked[] = { "deepseek2",     "gemma3", "gemma4",     "gpt-oss",
                                         "granitehybrid", "llama",  "nemotron_h", "nomic-bert",
                                         "phi3",          "qwen3",  "qwen35",     "qwen3moe",
                                         "qwen3next",     NULL };
  static const char *const uncovered[] = { "deepseek32", "deepseek4", "glm-dsa", "kimi-linear",
                                           "minimax-m3", "t5",        NULL };

  if (g_strv_contains (uncovered, shape->architecture) ||
      strstr (shape->architecture, "rwkv") != NULL)
    add_note (notes,
              _ ("The cache of the architecture “%s” is not covered, so the need may be far off."),
              shape->architecture);
  else if (!g_strv_contains (checked, shape->architecture))
    add_note (
        notes,
        _ ("The architecture “%s” has not been checked against llama.cpp. The general rules mostly err high."),
        shape->architecture);
}

static void
note_options (GStrv *notes, const SpwFit *fit)
{
  const SpwLoadOptions *options = &fit->options;
  gint64 trained = fit->question.entry->shape->context_length;
  g_autofree char *uncovered =
      options->uncovered != NULL ? g_strjoinv (", ", options->uncovered) : NULL;
  g_autofree char *ignored = options->ignored != NULL ? g_strjoinv (", ", options->ignored) : NULL;

  if (uncovered != NULL)
    /* Translators: %s is a list of options */
    add_note (notes,
              _ ("The estimate does not cover these options, which can change the need: %s."),
              uncovered);
  if (ignored != NULL)
    /* Translators: %s is a list of options */
    add_note (notes, _ ("These options are taken not to change the need: %s."), ignored);
  if (trained == 0 && fit->question.options->context <= 0)
    add_note (notes, _ ("The file does not tell its context, so 4096 is assumed."));
  if (trained > 0 && options->context / (options->is_unified ? 1 : options->slots) > trained)
    add_note (notes, _ ("The context is longer than the model was trained for."));
}

static void
note_estimate (GStrv *notes, const SpwFit *fit)
{
  const SpwCatalogEntry *entry = fit->question.entry;

  note_architecture (notes, entry->shape);
  note_options (notes, fit);
  if (spw_fit_has_projector (fit))
    add_note (
        notes,
        _ ("The weights include a projector for images or sound. Its work is guessed to double the overhead."));
  if (fit->parts.compute > VULKAN_BUFFER)
    add_note (notes,
              _ ("Under Vulkan, a compute buffer this large can take up to three times as much."));
  if (spw_catalog_entry_is_from (entry, SPW_ORIGIN_OLLAMA))
    add_note (
        notes,
        _ ("This goes by the defaults of Ollama 0.33. A client can ask for another context, and releases before 0.30 have an engine of their own."));
  if (spw_catalog_entry_is_from (entry, SPW_ORIGIN_LM_STUDIO))
    add_note (
        notes,
        _ ("This goes by the context and cache that LM Studio has saved, with every layer on the GPU."));
}

/* Sentences, the most useful first. */
GStrv
spw_fit_list_notes (const SpwFit *fit, const SpwFitAdvice *advice)
{
  g_autofree char *estimate = spw_format_size (fit->estimate);
  GStrv notes = g_new0 (char *, 1);

  if (fit->is_loaded)
    add_note (&notes, _ ("It is loaded already, so this is about a second copy."));
  if (fit->is_measured)
    /* Translators: %s is a size */
    add_note (
        &notes,
        _ ("The need was measured when it last loaded on this GPU with these options. The estimate is %s."),
        estimate);

  note_gpus (&notes, fit, advice);
  note_shrinking (&notes, fit);
  if (!fit->is_measured)
    note_estimate (&notes, fit);

  return notes;
}
