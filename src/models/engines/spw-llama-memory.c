/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/engines/spw-llama-memory.h"

#include "models/formats/spw-tensor-type.h"

static double
pad (double cells)
{
  return ceil (cells / SPW_CONTEXT_STEP) * SPW_CONTEXT_STEP;
}

/* For a model that does not draft. */
void
spw_llama_model_init (SpwLlamaModel *self, const SpwShape *shape, const SpwLoadOptions *options)
{
  double window = (double) shape->window * (options->is_unified ? (double) options->slots : 1);

  *self = (SpwLlamaModel){ .shape = shape, .options = options, .n_states = 1 };
  self->tokens = (double) MIN (MIN (options->ubatch, options->batch), options->context);
  self->streams = options->is_unified ? 1 : (double) options->slots;
  self->full = shape->is_encoder ? self->tokens
                                 : pad (floor (pad ((double) options->context) / self->streams));
  self->sliding = options->swa_full ? self->full : pad (fmin (self->full, window + self->tokens));
  self->first_on_gpu = MAX (shape->n_layers + 1 - options->gpu_layers, 0);
}

static gboolean
is_predictor (const SpwLlamaModel *self, gint64 index)
{
  return index >= self->shape->n_layers - self->shape->n_predict_layers;
}

/* A file that only drafts has the keys of the whole model, and the tensors of a few layers. */
static gboolean
is_loaded (const SpwLlamaModel *self, gint64 index)
{
  if (is_predictor (self, index))
    return self->loads_predictors;

  return !self->loads_predictors || self->shape->layers[index].weights > 0;
}

/* Of a layer that goes on a GPU. */
double
spw_llama_model_measure_weights (const SpwLlamaModel *self, gint64 index)
{
  const SpwShape *shape = self->shape;
  double input = index == 0 ? (double) shape->input : 0;

  if (index == shape->n_layers)
    return input + (double) shape->output;
  if (!is_loaded (self, index))
    return input;

  return input + (double) (shape->layers[index].weights +
                           (index >= self->options->cpu_moe ? shape->layers[index].experts : 0));
}

static double
measure_row (gint64 elements, gint64 type_id)
{
  const SpwTensorType *type = spw_tensor_type_get (type_id);

  return floor ((double) elements / type->block_elements) * type->block_bytes;
}

/* Wherever it is kept. */
static double
measure_cache (const SpwLlamaModel *self, gint64 index)
{
  const SpwLoadOptions *options = self->options;
  const SpwLayer *layer = &self->shape->layers[index];
  gboolean drafts = is_predictor (self, index);
  gint64 v_elements =
      options->flash || layer->v_elements == 0 ? layer->v_elements : self->shape->max_v_elements;
  double rows = measure_row (layer->k_elements, drafts ? options->draft_k_type : options->k_type) +
                measure_row (v_elements, drafts ? options->draft_v_type : options->v_type);
  double state = layer->is_recurrent
                     ? (double) self->shape->state * (double) options->slots * self->n_states
                     : 0;

  return is_loaded (self, index)
             ? state + self->streams * (layer->slides ? self->sliding : self->full) * rows
             : 0;
}

/* Of a layer that goes on a GPU. */
double
spw_llama_model_measure_cache (const SpwLlamaModel *self, gint64 index)
{
  return self->options->offloads_cache && index < self->shape->n_layers
             ? measure_cache (self, index)
             : 0;
}

/* What is copied to the GPU for one step from the layers that stay on the host. */
static double
measure_borrowed (const SpwLlamaModel *self)
{
  gint64 tensor = self->shape->largest_overridden;
  double cache = 0;

  for (gint64 i = 0; i < self->shape->n_layers; i++)
    {
      const SpwLayer *layer = &self->shape->layers[i];

      if (i < self->first_on_gpu)
        tensor = MAX (tensor, layer->largest);
      if (i < self->first_on_gpu || i < self->options->cpu_moe)
        tensor = MAX (tensor, layer->largest_expert);
      if (!self->options->offloads_cache)
        cache = fmax (cache, measure_cache (self, i));
    }

  return (double) tensor + cache;
}

/* Whether anything stays on the host that a GPU has to work with. */
gboolean
spw_llama_model_leaves_work (const SpwLlamaModel *self)
{
  return self->first_on_gpu > 0 || measure_borrowed (self) > 0;
}

static double
count_mask_cells (const SpwLlamaModel *self)
{
  for (gint64 i = 0; i < self->shape->n_layers; i++)
    if (self->shape->layers[i].slides)
      return self->full + self->sliding;

  return self->full;
}

/* The buffer is reused, so it is as large as the largest of three moments. */
double
spw_llama_model_measure_compute (const SpwLlamaModel *self, SpwLlamaDuties duties)
{
  const SpwShape *shape = self->shape;
  const SpwLoadOptions *options = self->options;
  double masks = count_mask_cells (self), width = (double) shape->width;
  double common = 16 * width + 4 * (double) shape->per_layer_input * (double) shape->n_layers;
  double scores = self->full * (double) shape->max_heads *
                  (spw_tensor_type_is_quantized (options->k_type) ? 2 : 1);
  double step = options->flash ? 2 * masks + 4 * (double) shape->busiest
                               : 4 * masks + 4 * fmax ((double) shape->busiest, scores);
  double size = self->tokens * (step + common) + (duties.serves_host ? measure_borrowed (self) : 0);

  if (options->flash && duties.has_input)
    size = fmax (size, self->tokens * (6 * masks + common));
  if (options->all_logits && duties.has_output && !shape->is_encoder)
    size = fmax (size, self->tokens * 4 * ((double) shape->vocabulary + 2 * width));

  return size;
}

/* The compute buffer of GPUs that work as a pipeline, each with several copies of its inputs. */
double
spw_llama_model_measure_pipelined (const SpwLlamaModel *self, gboolean is_first)
{
  double masks = count_mask_cells (self), width = (double) self->shape->width;
  double inputs = is_first ? 16 * masks + 8 * width : 6 * masks + 24 * width;

  return spw_llama_model_measure_compute (self, (SpwLlamaDuties){ 0 }) + self->tokens * inputs;
}
