/* SPDX-License-Identifier: GPL-3.0-or-later */

/* llama.cpp, which Ollama and LM Studio run too. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "models/engines/spw-engine.h"
#include "models/engines/spw-llama-options.h"
#include "models/engines/spw-llama-placement.h"
#include "models/formats/spw-tensor-type.h"

#define SERVER_SLOTS 4
#define DRAFT_TOKENS 3

/* Vulkan cuts a buffer at this size. */
#define VULKAN_BUFFER SPW_GIB

static gboolean
is_ollama (const SpwEstimate *estimate)
{
  return spw_is_known (estimate->ollama_vram);
}

/* Ollama gives these one slot, whatever it is told. */
static gboolean
is_serial_in_ollama (const SpwShape *shape)
{
  static const char *const families[] = { "lfm2",       "lfm2moe",        "mllama",
                                          "nemotron_h", "nemotron_h_moe", "nemotron_h_omni",
                                          "qwen35",     "qwen35moe",      "qwen3next",
                                          "qwen3vl",    "qwen3vlmoe",     NULL };

  return shape->pools || shape->is_encoder || g_strv_contains (families, shape->architecture);
}

static gint64
choose_ollama_context (gint64 vram)
{
  if (vram >= 47 * SPW_GIB)
    return 262144;

  return vram >= 23 * SPW_GIB ? 32768 : SPW_SMALL_CONTEXT;
}

static void
fill_context (SpwEstimate *estimate)
{
  SpwLoadOptions *options = &estimate->options;
  gint64 trained = estimate->shape->context_length;

  if (is_ollama (estimate) && is_serial_in_ollama (estimate->shape))
    options->slots = 1;
  if (is_ollama (estimate))
    spw_option_fill (&options->slot_context, 1, choose_ollama_context (estimate->ollama_vram));

  options->is_unified = options->slots < 1 || options->is_unified > 0;
  spw_option_fill (&options->slots, 1, SERVER_SLOTS);
  if (options->slot_context > 0)
    spw_option_fill (&options->context, 0,
                     spw_shape_multiply (options->slot_context, options->slots));
  if (options->fit && !spw_is_known (options->context) && !estimate->shape->is_encoder)
    estimate->least_context = options->fit_context;

  spw_estimate_fill_context (estimate);
  if (is_ollama (estimate) && trained > 0)
    options->context = MIN (options->context, spw_shape_multiply (trained, options->slots));
}

static gint64
count_layers (const SpwShape *shape, double ratio)
{
  return llround (CLAMP (ratio, 0, 1) * (double) shape->n_layers);
}

static void
fill_layers (SpwEstimate *estimate)
{
  SpwLoadOptions *options = &estimate->options;
  const SpwShape *shape = estimate->shape;

  if (options->gpu_ratio < 1)
    spw_option_fill (&options->gpu_layers, 0, count_layers (shape, options->gpu_ratio));
  if (options->cpu_moe_ratio > 0)
    spw_option_fill (&options->cpu_moe, 0, count_layers (shape, options->cpu_moe_ratio));

  estimate->may_offload = options->fit && !spw_is_known (options->gpu_layers);
  estimate->may_balance = estimate->may_offload && options->tensor_split == NULL;
  spw_option_fill (&options->gpu_layers, 0, SPW_ALL_LAYERS);
  spw_option_fill (&options->draft_gpu_layers, 0, SPW_ALL_LAYERS);
  options->gpu_layers = MIN (options->gpu_layers, shape->n_layers + 1);
  options->cpu_moe =
      spw_shape_has_experts (shape) ? CLAMP (options->cpu_moe, 0, shape->n_layers) : 0;
}

static void
fill_type (gint64 *type)
{
  if (spw_tensor_type_get (*type) == NULL)
    *type = SPW_TENSOR_F16;
}

/* With llama-server's defaults. Embeddings that are pooled need no logits. */
static void
fill_options (SpwEstimate *estimate)
{
  SpwLoadOptions *options = &estimate->options;

  spw_option_fill (&options->batch, 1, 2048);
  spw_option_fill (&options->ubatch, 1, 512);
  spw_option_fill (&options->flash, 0, TRUE);
  spw_option_fill (&options->swa_full, 0, FALSE);
  spw_option_fill (&options->offloads_cache, 0, TRUE);
  spw_option_fill (&options->offloads_projector, 0, TRUE);
  spw_option_fill (&options->pools, 0, estimate->shape->pools);
  spw_option_fill (&options->all_logits, 0, options->embeds > 0 && !options->pools);
  spw_option_fill (&options->fit, 0, TRUE);
  spw_option_fill (&options->fit_target_mib, 0, 1024);
  spw_option_fill (&options->fit_context, 1, SPW_SMALL_CONTEXT);
  spw_option_fill (&options->split_mode, 0, SPW_SPLIT_LAYER);
  spw_option_fill (&options->moe_cache_mib, 0, 0);
  spw_option_fill (&options->drafts_itself, 0, FALSE);
  spw_option_fill (&options->draft_tokens, 0, DRAFT_TOKENS);
  fill_type (&options->k_type);
  fill_type (&options->v_type);
  fill_type (&options->draft_k_type);
  fill_type (&options->draft_v_type);
  fill_context (estimate);
  fill_layers (estimate);
}

static void
prepare (SpwEstimate *estimate)
{
  fill_options (estimate);
  spw_llama_take_gpus (estimate);

  estimate->prefers_one_gpu = is_ollama (estimate) && estimate->options.spreads <= 0;
  if (estimate->options.split_mode > SPW_SPLIT_NONE && estimate->taken.length > 1)
    estimate->uncovered = "--split-mode";

  estimate->changes = SPW_CHANGE_CONTEXT | SPW_CHANGE_CACHE | SPW_CHANGE_LAYERS;
  if (!is_ollama (estimate))
    estimate->changes |=
        SPW_CHANGE_SPLIT | (spw_shape_has_experts (estimate->shape) ? SPW_CHANGE_EXPERTS : 0);
}

static void
spell_for_ollama (const SpwLoadOptions *options, SpwChanges changes, GStrv *lines)
{
  if (changes & SPW_CHANGE_CACHE)
    spw_add_note (lines, "OLLAMA_FLASH_ATTENTION=1 OLLAMA_KV_CACHE_TYPE=%s",
                  spw_tensor_type_get (options->k_type)->name);
  if (changes & SPW_CHANGE_CONTEXT)
    spw_add_note (lines, "/set parameter num_ctx %" G_GINT64_FORMAT,
                  options->context / options->slots);
  if (changes & SPW_CHANGE_LAYERS)
    spw_add_note (lines, "/set parameter num_gpu %" G_GINT64_FORMAT, options->gpu_layers);
}

static void
spell (const SpwEstimate *estimate, SpwChanges changes, GStrv *lines)
{
  const SpwLoadOptions *options = &estimate->options;
  const char *type = spw_tensor_type_get (options->k_type)->name;
  g_autoptr (GString) line = g_string_new (NULL);

  if (is_ollama (estimate))
    {
      spell_for_ollama (options, changes, lines);
      return;
    }

  if (changes & SPW_CHANGE_CONTEXT)
    spw_spell_option (line, "-c", options->context);
  if (changes & SPW_CHANGE_FLASH)
    g_string_append (line, " -fa on");
  if (changes & SPW_CHANGE_CACHE)
    g_string_append_printf (line, " -ctk %s -ctv %s", type, type);
  if (changes & SPW_CHANGE_EXPERTS)
    spw_spell_option (line, "--n-cpu-moe", options->cpu_moe);
  if (changes & SPW_CHANGE_LAYERS)
    spw_spell_option (line, "-ngl", options->gpu_layers);
  for (guint i = 0; (changes & SPW_CHANGE_SPLIT) && i < estimate->taken.length; i++)
    g_string_append_printf (line, "%s%d", i == 0 ? " -ts " : ",", (int) estimate->split[i]);

  if (line->len > 0)
    spw_words_add (lines, line->str + 1);
}

static void
note_giving_way (const SpwEstimate *estimate, GStrv *notes)
{
  gint64 target =
      is_ollama (estimate) ? 0 : spw_size_scale (estimate->options.fit_target_mib, SPW_MIB);

  if (estimate->is_balanced && spw_estimate_get_spare (estimate, FALSE) >= 0)
    spw_add_note (
        notes,
        _ ("A split by free memory would overfill a GPU, so llama.cpp’s own --fit would move layers to another."));
  if (!estimate->may_offload || spw_estimate_get_spare (estimate, FALSE) >= target)
    return;

  if (is_ollama (estimate))
    spw_add_note (
        notes,
        _ ("Ollama would not fail. It would unload its other models, or run a part of this one on the CPU, which is far slower."));
  else
    spw_add_note (
        notes,
        _ ("Where the context cannot give way, llama.cpp’s own --fit would move layers or experts to the CPU, which is far slower."));
}

/* The need is only what the GPUs get, so a model that fits may still crawl. */
static void
note_cpu_work (const SpwEstimate *estimate, GStrv *notes)
{
  gint64 n_layers = estimate->shape->n_layers + 1; /* the output counts as one */
  char on_gpu[SPW_DIGITS_SIZE], all[SPW_DIGITS_SIZE];

  if (estimate->options.gpu_layers < n_layers)
    spw_add_note (
        notes,
        /* Translators: two numbers */
        _ ("The GPU gets %s of its %s layers. The CPU runs the rest, which is far slower."),
        spw_print_digits (on_gpu, estimate->options.gpu_layers), spw_print_digits (all, n_layers));
  else if (estimate->options.cpu_moe > 0)
    spw_add_note (notes, _ ("Experts are kept in system RAM and run on the CPU, which is slower."));
}

static void
note_method (const SpwEstimate *estimate, GStrv *notes)
{
  if (spw_llama_has_projector (estimate))
    spw_add_note (
        notes,
        _ ("The weights include a projector for images or sound. Its work is guessed to double the overhead."));
  if (estimate->draft != NULL)
    spw_add_note (notes, _ ("The figures include a draft model."));

  for (guint i = 0; i < estimate->n_gpus; i++)
    {
      const SpwFitGpu *gpu = &estimate->gpus[i];

      if (estimate->shares[i].need > 0 && !spw_is_known (gpu->overhead) &&
          spw_is_known (gpu->learned_overhead))
        spw_add_note (notes,
                      _ ("The overhead was learned from models that were loaded on the same GPU."));
      if (estimate->shares[i].compute > VULKAN_BUFFER)
        spw_add_note (
            notes,
            _ ("Under Vulkan, a compute buffer this large can take up to three times as much."));
    }

  if (is_ollama (estimate))
    spw_add_note (
        notes,
        _ ("This goes by the defaults of Ollama 0.33. A client can ask for another context, and releases before 0.30 have an engine of their own."));
}

static void
add_notes (const SpwEstimate *estimate, GStrv *notes)
{
  note_cpu_work (estimate, notes);
  note_giving_way (estimate, notes);
  if (!estimate->is_measured)
    note_method (estimate, notes);
}

const SpwEngine spw_llama_cpp_engine = {
  .name = "llama.cpp",
  .title = "llama.cpp",
  .program = "^llama(?!-swap$)(-[a-z]+)*$",
  .syntax = &spw_llama_syntax,
  .format = SPW_FORMAT_GGUF,
  .prepare = prepare,
  .estimate = spw_llama_place,
  .spell = spell,
  .add_notes = add_notes,
};
