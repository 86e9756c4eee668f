/* SPDX-License-Identifier: GPL-3.0-or-later */

/* It reckons in doubles, which hold every real size exactly and cannot overflow on a hostile one.
 */

#include "models/engines/spw-estimate.h"

#include "base/spw-reading.h"
#include "models/formats/spw-tensor-type.h"

#define SERVER_SLOTS 4

typedef struct
{
  const SpwShape *shape;
  const SpwLoadOptions *options;
  double tokens; /* in a micro-batch */
  double streams;
  double full; /* this and the next are cells of one stream */
  double sliding;
  gint64 first_on_gpu; /* the output counts as the layer after the last */
} Plan;

static void
fill (gint64 *option, gint64 min, gint64 fallback)
{
  if (*option < min)
    *option = fallback;
}

static void
fill_type (gint64 *type)
{
  if (spw_tensor_type_get (*type) == NULL)
    *type = SPW_TENSOR_F16;
}

/* Returns @options with llama-server's defaults. The result borrows their texts. */
SpwLoadOptions
spw_estimate_complete (const SpwShape *shape, const SpwLoadOptions *options)
{
  SpwLoadOptions self = *options;

  self.is_unified = self.slots < 1 || self.is_unified > 0;
  self.gpu_layers = MIN (self.gpu_layers, shape->n_layers + 1);
  self.cpu_moe = spw_shape_has_experts (shape) ? CLAMP (self.cpu_moe, 0, shape->n_layers) : 0;
  fill (&self.context, 1, shape->context_length > 0 ? shape->context_length : SPW_SMALL_CONTEXT);
  fill (&self.batch, 1, 2048);
  fill (&self.ubatch, 1, 512);
  fill (&self.slots, 1, SERVER_SLOTS);
  fill (&self.flash, 0, TRUE);
  fill (&self.gpu_layers, 0, shape->n_layers + 1);
  fill (&self.swa_full, 0, FALSE);
  fill (&self.offloads_cache, 0, TRUE);
  fill (&self.offloads_projector, 0, TRUE);
  fill (&self.all_logits, 0, FALSE);
  fill (&self.fit, 0, TRUE);
  fill (&self.fit_target_mib, 0, 1024);
  fill (&self.fit_context, 1, SPW_SMALL_CONTEXT);
  fill_type (&self.k_type);
  fill_type (&self.v_type);
  return self;
}

/* @type may be unknown. */
gboolean
spw_estimate_is_quantized (gint64 type)
{
  return spw_tensor_type_get (type) != NULL && spw_tensor_type_get (type)->block_elements > 1;
}

static double
pad (double cells)
{
  return ceil (cells / SPW_CONTEXT_STEP) * SPW_CONTEXT_STEP;
}

static Plan
make_plan (const SpwShape *shape, const SpwLoadOptions *options)
{
  Plan plan = { shape, options,
                (double) MIN (MIN (options->ubatch, options->batch), options->context) };
  double window = (double) shape->window * (options->is_unified ? (double) options->slots : 1);

  plan.streams = options->is_unified ? 1 : (double) options->slots;
  plan.full = shape->is_encoder ? plan.tokens
                                : pad (floor (pad ((double) options->context) / plan.streams));
  plan.sliding = options->swa_full ? plan.full : pad (fmin (plan.full, window + plan.tokens));
  plan.first_on_gpu = shape->n_layers + 1 - options->gpu_layers;
  return plan;
}

static double
measure_row (gint64 elements, gint64 type_id)
{
  const SpwTensorType *type = spw_tensor_type_get (type_id);

  return floor ((double) elements / type->block_elements) * type->block_bytes;
}

static double
measure_cache (const Plan *plan, const SpwLayer *layer)
{
  const SpwLoadOptions *options = plan->options;
  gint64 v_elements =
      options->flash || layer->v_elements == 0 ? layer->v_elements : plan->shape->max_v_elements;
  double rows =
      measure_row (layer->k_elements, options->k_type) + measure_row (v_elements, options->v_type);
  double state = layer->is_recurrent ? (double) plan->shape->state * (double) options->slots : 0;

  return state + plan->streams * (layer->slides ? plan->sliding : plan->full) * rows;
}

/* What is copied to the GPU for one step from the layers that stay on the host. */
static double
measure_borrowed (const Plan *plan)
{
  gint64 tensor = 0;
  double cache = 0;

  for (gint64 i = 0; i < plan->shape->n_layers; i++)
    {
      const SpwLayer *layer = &plan->shape->layers[i];

      if (i < plan->first_on_gpu)
        tensor = MAX (tensor, layer->largest);
      if (i < plan->first_on_gpu || i < plan->options->cpu_moe)
        tensor = MAX (tensor, layer->largest_expert);
      if (!plan->options->offloads_cache)
        cache = fmax (cache, measure_cache (plan, layer));
    }

  return (double) tensor + cache;
}

static double
count_mask_cells (const Plan *plan)
{
  for (gint64 i = 0; i < plan->shape->n_layers; i++)
    if (plan->shape->layers[i].slides)
      return plan->full + plan->sliding;

  return plan->full;
}

/* The buffer is reused, so it is as large as the largest of three moments. */
static double
measure_compute (const Plan *plan)
{
  const SpwShape *shape = plan->shape;
  const SpwLoadOptions *options = plan->options;
  double masks = count_mask_cells (plan), width = (double) shape->width;
  double common = 16 * width + 4 * (double) shape->per_layer_input * (double) shape->n_layers;
  double scores = plan->full * (double) shape->max_heads *
                  (spw_estimate_is_quantized (options->k_type) ? 2 : 1);
  double step = options->flash ? 2 * masks + 4 * (double) shape->busiest
                               : 4 * masks + 4 * fmax ((double) shape->busiest, scores);
  double size = plan->tokens * (step + common) + measure_borrowed (plan);

  if (options->flash && plan->first_on_gpu == 0)
    size = fmax (size, plan->tokens * (6 * masks + common));
  if (options->all_logits && options->gpu_layers > 0 && !shape->is_encoder)
    size = fmax (size, plan->tokens * 4 * ((double) shape->vocabulary + 2 * width));

  return size;
}

static gint64
to_size (double bytes)
{
  return (gint64) fmin (bytes, (double) SPW_SIZE_MAX);
}

SpwEstimate
spw_estimate (const SpwShape *shape, const SpwLoadOptions *complete)
{
  Plan plan = make_plan (shape, complete);
  double weights = 0, cache = 0;

  if (plan.first_on_gpu == 0)
    weights += (double) shape->input;
  if (complete->gpu_layers > 0)
    weights += (double) shape->output;

  for (gint64 i = plan.first_on_gpu; i < shape->n_layers; i++)
    {
      const SpwLayer *layer = &shape->layers[i];

      weights += (double) (layer->weights + (i >= complete->cpu_moe ? layer->experts : 0));
      cache += complete->offloads_cache ? measure_cache (&plan, layer) : 0;
    }

  return (SpwEstimate){ to_size (weights), to_size (cache), to_size (measure_compute (&plan)) };
}
