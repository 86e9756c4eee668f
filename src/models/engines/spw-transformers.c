/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Hugging Face's transformers, generating for one sequence whose prompt may fill the context. */

#include "config.h"

#include <glib/gi18n.h>

#include "models/engines/spw-engine.h"
#include "models/engines/spw-layer-split.h"

#define AT SPW_OPTION_AT

static const SpwOption table[] = {
  { { "c", "ctx-size" }, spw_option_set_count, AT (context) },
  { { "dtype" }, spw_option_set_float_type, AT (weight_bytes) },
  { { NULL } },
};

static const SpwSyntax syntax = { .options = table };

/* How much more the packed weights take in 16 bits. Of MXFP4, a byte in 17 is a scale. */
static gint64
measure_expansion (const SpwShape *shape)
{
  return shape->is_mxfp4 ? shape->packed / 17 * 47 : shape->packed;
}

static void
prepare (SpwEstimate *estimate)
{
  SpwLoadOptions *options = &estimate->options;
  gboolean is_language_model = estimate->shape->kind == SPW_SHAPE_LANGUAGE;

  if (is_language_model && options->context <= 0)
    estimate->least_context = SPW_SMALL_CONTEXT;

  spw_estimate_fill_context (estimate);
  spw_option_fill (&options->weight_bytes, 1, estimate->shape->element_bytes);
  options->is_unified = options->slots = 1;
  spw_estimate_take_all (estimate, &estimate->taken);
  if (!is_language_model)
    estimate->taken.length = 1;

  estimate->prefers_one_gpu = TRUE;
  estimate->changes = is_language_model ? SPW_CHANGE_CONTEXT : 0;
  estimate->doubt = measure_expansion (estimate->shape);
}

static double
scale_weights (const SpwEstimate *estimate, gint64 stored)
{
  const SpwShape *shape = estimate->shape;

  if (shape->is_quantized || shape->kind != SPW_SHAPE_LANGUAGE)
    return (double) stored;

  return (double) stored * (double) estimate->options.weight_bytes /
         (double) MAX (shape->element_bytes, 1);
}

static double
measure_tokens (const SpwEstimate *estimate, const SpwLayer *layer, gint64 n_tokens)
{
  return (double) n_tokens * (double) (layer->k_elements + layer->v_elements) *
         (double) estimate->options.weight_bytes;
}

static gint64
count_kept_tokens (const SpwEstimate *estimate, const SpwLayer *layer)
{
  gint64 context = estimate->options.context;

  return layer->slides ? CLAMP (estimate->shape->window - 1, 0, context) : context;
}

/* A sliding layer holds on to the whole prompt until the first token is out, which counts as
 * work. */
static SpwGpuShare
measure_layer (const SpwEstimate *estimate, const SpwLayer *layer)
{
  gint64 kept = count_kept_tokens (estimate, layer);
  SpwGpuShare share = { 0 };

  spw_add_bytes (&share.weights, scale_weights (estimate, layer->weights + layer->experts));
  spw_add_bytes (&share.cache, measure_tokens (estimate, layer, kept) +
                                   (layer->is_recurrent ? (double) estimate->shape->state : 0));
  spw_add_bytes (&share.compute,
                 measure_tokens (estimate, layer, estimate->options.context - kept));
  return share;
}

/* The whole prompt passes through each layer at once. One that is longer than a sliding window also
 * needs a mask of every token by every other. */
static double
measure_work (const SpwEstimate *estimate)
{
  const SpwShape *shape = estimate->shape;
  double tokens = (double) estimate->options.context,
         bytes = (double) estimate->options.weight_bytes;
  double step = tokens * bytes * ((double) shape->busiest + 4 * (double) shape->width);

  for (gint64 i = 0; i < shape->n_layers; i++)
    if (shape->layers[i].slides && estimate->options.context >= shape->window)
      return step + tokens * tokens * (1 + bytes);

  return step;
}

/* Sets the GPU of each layer. The embeddings go with the first, and the output with the last. */
static void
split_layers (const SpwEstimate *estimate, guint8 *gpus)
{
  const SpwShape *shape = estimate->shape;
  double sizes[SPW_MAX_LAYERS] = { 0 }, rooms[SPW_MAX_MODEL_GPUS];
  float counts[SPW_MAX_MODEL_GPUS];

  for (gint64 i = 0; i < shape->n_layers; i++)
    {
      SpwGpuShare share = measure_layer (estimate, &shape->layers[i]);

      sizes[i] = (double) spw_gpu_share_add_up (&share);
    }
  sizes[0] += scale_weights (estimate, shape->input);
  sizes[shape->n_layers - 1] += scale_weights (estimate, shape->output);

  for (guint i = 0; i < estimate->n_gpus; i++)
    rooms[i] = (double) (estimate->gpus[i].free - estimate->gpus[i].margin -
                         spw_fit_gpu_get_overhead (&estimate->gpus[i], SPW_DEFAULT_OVERHEAD));

  spw_split_to_balance (sizes, shape->n_layers, rooms, estimate->n_gpus, counts);
  spw_split_by_proportions (counts, estimate->n_gpus, shape->n_layers, gpus);
}

static void
place (SpwEstimate *estimate)
{
  const SpwShape *shape = estimate->shape;
  guint8 gpus[SPW_MAX_LAYERS] = { 0 };

  if (estimate->taken.length > 1 && shape->n_layers > 0)
    split_layers (estimate, gpus);

  spw_add_bytes (&estimate->shares[gpus[0]].weights, scale_weights (estimate, shape->input));
  spw_add_bytes (&estimate->shares[gpus[MAX (shape->n_layers - 1, 0)]].weights,
                 scale_weights (estimate, shape->output));
  for (gint64 i = 0; i < shape->n_layers; i++)
    {
      SpwGpuShare layer = measure_layer (estimate, &shape->layers[i]),
                  *share = &estimate->shares[gpus[i]];

      spw_add_bytes (&share->weights, (double) layer.weights);
      spw_add_bytes (&share->cache, (double) layer.cache);
      spw_add_bytes (&share->compute, (double) layer.compute);
    }

  for (guint i = 0; i < estimate->n_gpus; i++)
    if (spw_gpu_share_add_up (&estimate->shares[i]) > 0)
      {
        spw_add_bytes (&estimate->shares[i].compute, measure_work (estimate));
        estimate->shares[i].overhead =
            spw_fit_gpu_get_overhead (&estimate->gpus[i], SPW_DEFAULT_OVERHEAD);
      }
}

static void
spell (const SpwEstimate *estimate, SpwChanges changes, GStrv *lines)
{
  if (changes & SPW_CHANGE_CONTEXT)
    spw_add_note (lines, "max_length=%" G_GINT64_FORMAT, estimate->options.context);
}

static void
add_notes (const SpwEstimate *estimate, GStrv *notes)
{
  if (estimate->shape->kind != SPW_SHAPE_LANGUAGE)
    return;

  spw_add_note (notes,
                _ ("This is as transformers 5 loads it, for one prompt that fills the context."));
  if (estimate->taken.length > 1)
    spw_add_note (notes, _ ("Spreading it over several GPUs takes a device_map."));
  if (estimate->doubt > 0)
    spw_add_note (
        notes,
        _ ("On an older GPU, or without its kernels, transformers expands these weights to 16 bits."));
}

const SpwEngine spw_transformers_engine = {
  .name = "transformers",
  .title = "transformers",
  .syntax = &syntax,
  .format = SPW_FORMAT_SAFETENSORS,
  .prepare = prepare,
  .estimate = place,
  .spell = spell,
  .add_notes = add_notes,
};
