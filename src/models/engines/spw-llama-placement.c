/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/engines/spw-llama-placement.h"

#include "models/engines/spw-layer-split.h"
#include "models/engines/spw-llama-memory.h"
#include "models/engines/spw-llama-options.h"
#include "models/formats/spw-overrides.h"

/* A model's layers and its output. */
#define MAX_STEPS (SPW_MAX_LAYERS + 1)

/* The index of the device with that @number, which may be past the last. */
static guint
find_device (const SpwEstimate *estimate, guint number)
{
  return estimate->is_named ? 0 : number;
}

/* @names is the value of --device, and nullable. An integrated GPU is taken only by its name, or
 * where there is no other. */
static void
take_devices (SpwEstimate *estimate, const char *names, SpwGpuList *list)
{
  g_auto (GStrv) words = g_strsplit (names != NULL ? names : "", ",", SPW_MAX_MODEL_GPUS);

  spw_estimate_take_all (estimate, list);
  while (list->length > 1 && !estimate->gpus[0].is_integrated &&
         estimate->gpus[list->length - 1].is_integrated)
    list->length--;
  if (names == NULL)
    return;

  list->length = 0;
  for (guint i = 0; !g_str_equal (names, "none") && words[i] != NULL; i++)
    {
      guint index = find_device (estimate, spw_parse_device_number (g_strstrip (words[i])));

      if (index >= estimate->n_gpus)
        estimate->lacks_gpu = TRUE;
      else if (!spw_gpu_list_has (list, index))
        list->indexes[list->length++] = index;
    }
}

static void
keep_main_gpu (SpwEstimate *estimate, SpwGpuList *list)
{
  gint64 number = MAX (estimate->options.main_gpu, 0);
  guint place = find_device (estimate, MIN (number, SPW_MAX_MODEL_GPUS));

  if (number >= SPW_MAX_MODEL_GPUS || list->length == 0)
    list->length = 0;
  else if (place >= list->length)
    estimate->lacks_gpu = TRUE;
  else
    *list = (SpwGpuList){ .length = 1, .indexes = { list->indexes[place] } };
}

/* llama.cpp aborts on an override for a device that the model does not use. */
static void
take_for_model (SpwEstimate *estimate, const SpwShape *shape, const char *names, SpwGpuList *list)
{
  take_devices (estimate, names, list);
  if (estimate->options.split_mode == SPW_SPLIT_NONE)
    keep_main_gpu (estimate, list);

  for (guint i = 0; i < SPW_MAX_MODEL_GPUS; i++)
    if (shape->overridden[i] > 0)
      {
        estimate->names_gpus = TRUE;
        estimate->lacks_gpu |= !spw_gpu_list_has (list, find_device (estimate, i));
      }

  estimate->names_gpus |= names != NULL;
  if (estimate->lacks_gpu && list->length == 0)
    spw_estimate_take_all (estimate, list);
}

/* A draft model has a list of devices of its own. */
void
spw_llama_take_gpus (SpwEstimate *estimate)
{
  const SpwLoadOptions *options = &estimate->options;

  estimate->names_gpus = options->tensor_split != NULL || options->split_mode == SPW_SPLIT_NONE;
  take_for_model (estimate, estimate->shape, options->devices, &estimate->taken);
  if (estimate->draft != NULL)
    take_for_model (estimate, estimate->draft, options->draft_devices, &estimate->draft_taken);
}

/* Whether one goes to the GPU, from a file of its own or from the model's. */
gboolean
spw_llama_has_projector (const SpwEstimate *estimate)
{
  return estimate->shape->has_projector ||
         (estimate->projector > 0 && estimate->options.offloads_projector);
}

/* Sets the place in @list of each layer that goes on a GPU. Without a @split, the layers follow the
 * memory that is free by then. */
static void
split_layers (const SpwEstimate *estimate,
              const SpwGpuList *list,
              const float *split,
              guint n_layers,
              guint8 *places)
{
  float by_memory[SPW_MAX_MODEL_GPUS] = { 0 }, sum = 0;

  for (guint i = 0; i < list->length; i++)
    {
      guint index = list->indexes[i];

      by_memory[i] = (float) MAX (
          estimate->gpus[index].free - spw_gpu_share_add_up (&estimate->shares[index]), 1);
      sum += split[i];
    }

  spw_split_by_proportions (sum > 0 ? split : by_memory, list->length, n_layers, places);
}

static gboolean
has_overrides (const SpwEstimate *estimate)
{
  return estimate->options.overrides != NULL || estimate->options.cpu_moe > 0;
}

/* If the larger buffers of a pipeline cannot be had, llama.cpp does without. */
static gboolean
pipelines (const SpwEstimate *estimate, const SpwLlamaModel *model)
{
  return model->shape == estimate->shape && estimate->taken.length > 1 &&
         model->first_on_gpu == 0 && estimate->options.split_mode == SPW_SPLIT_LAYER &&
         estimate->options.offloads_cache && !has_overrides (estimate);
}

/* Adds the weights that overrides send there, and the compute buffer, to the GPU at @place in
 * @list. @places are those of the layers. */
static void
add_work (SpwEstimate *estimate,
          const SpwLlamaModel *model,
          const SpwGpuList *list,
          guint place,
          const guint8 *places)
{
  guint n_layers = model->shape->n_layers + 1 - model->first_on_gpu, index = list->indexes[place];
  SpwGpuShare *share = &estimate->shares[index];
  SpwLlamaDuties duties = {
    .serves_host = place == 0 && spw_llama_model_leaves_work (model),
    .has_input = model->first_on_gpu == 0 && places[0] == place,
    .has_output = n_layers > 0 && places[n_layers - 1] == place,
  };
  double moved = 0, compute = spw_llama_model_measure_compute (model, duties);

  for (guint i = 0; i < SPW_MAX_MODEL_GPUS; i++)
    if (find_device (estimate, i) == index)
      moved += (double) model->shape->overridden[i];
  if (moved == 0 && !duties.serves_host && memchr (places, (int) place, n_layers) == NULL)
    return;

  spw_add_bytes (&share->weights, moved);
  spw_add_bytes (&share->compute, compute);
  if (pipelines (estimate, model))
    spw_add_bytes (&share->optional,
                   spw_llama_model_measure_pipelined (model, duties.has_input) - compute);

  /* Drafting with its own layers is a second context. */
  if (model->shape == estimate->shape && estimate->draft == NULL && model->loads_predictors &&
      n_layers > 1 && places[n_layers - 2] == place)
    spw_add_bytes (&share->compute, spw_llama_model_measure_compute (model, (SpwLlamaDuties){ 0 }));
}

/* Adds @model to the shares. @layer_bytes, which is nullable, gets what its layers take of each GPU
 * in @list. */
static void
add_model (SpwEstimate *estimate,
           const SpwLlamaModel *model,
           const SpwGpuList *list,
           const float *split,
           double *layer_bytes)
{
  guint n_layers = model->shape->n_layers + 1 - model->first_on_gpu;
  guint8 places[MAX_STEPS] = { 0 };

  if (list->length == 0)
    return;

  split_layers (estimate, list, split, n_layers, places);
  for (guint i = 0; i < n_layers; i++)
    {
      SpwGpuShare *share = &estimate->shares[list->indexes[places[i]]];
      double weights = spw_llama_model_measure_weights (model, model->first_on_gpu + i);
      double cache = spw_llama_model_measure_cache (model, model->first_on_gpu + i);

      spw_add_bytes (&share->weights, weights);
      spw_add_bytes (&share->cache, cache);
      if (layer_bytes != NULL)
        layer_bytes[places[i]] += weights + cache;
    }

  for (guint i = 0; i < list->length; i++)
    add_work (estimate, model, list, i, places);
}

/* It has the main model's context, slots and split, and options of its own for the rest. */
static void
add_draft (SpwEstimate *estimate, const float *split)
{
  SpwLoadOptions options = estimate->options;
  SpwLlamaModel draft;

  options.k_type = options.draft_k_type;
  options.v_type = options.draft_v_type;
  options.gpu_layers = options.draft_gpu_layers;
  options.cpu_moe = options.draft_cpu_moe;
  spw_llama_model_init (&draft, estimate->draft, &options);
  draft.loads_predictors = estimate->draft->n_predict_layers > 0;
  add_model (estimate, &draft, &estimate->draft_taken, split, NULL);
}

/* To take drafted tokens back, a recurrent layer keeps its state after each of them. */
static void
init_main_model (SpwLlamaModel *model, const SpwEstimate *estimate)
{
  const SpwShape *drafter = estimate->draft != NULL ? estimate->draft : estimate->shape;

  spw_llama_model_init (model, estimate->shape, &estimate->options);
  if (drafter->n_predict_layers == 0 ||
      (estimate->draft == NULL && !estimate->options.drafts_itself))
    return;

  model->loads_predictors = estimate->draft == NULL;
  model->n_states += (double) estimate->options.draft_tokens;
}

static gint64
get_overhead (const SpwFitGpu *gpu)
{
  return spw_fit_gpu_get_overhead (
      gpu, spw_is_known (gpu->learned_overhead) ? gpu->learned_overhead : SPW_DEFAULT_OVERHEAD);
}

/* A projector goes on the first GPU, and its work is guessed to double the overhead there. */
static void
add_rest (SpwEstimate *estimate)
{
  guint first = estimate->taken.indexes[0];

  if (estimate->taken.length > 0 && estimate->options.offloads_projector)
    spw_add_bytes (&estimate->shares[first].weights, (double) estimate->projector);
  if (estimate->taken.length > 0)
    spw_add_bytes (&estimate->shares[first].cache,
                   (double) estimate->options.moe_cache_mib * SPW_MIB);

  for (guint i = 0; i < estimate->n_gpus; i++)
    if (spw_gpu_share_add_up (&estimate->shares[i]) > 0)
      estimate->shares[i].overhead = get_overhead (&estimate->gpus[i]) *
                                     (i == first && spw_llama_has_projector (estimate) ? 2 : 1);
}

/* Sets the shares by @split. @layer_bytes is as for add_model(). Returns what is left on the
 * fullest GPU, beyond its margin. */
static gint64
place_by (SpwEstimate *estimate,
          const SpwLlamaModel *model,
          const float *split,
          double *layer_bytes)
{
  gint64 least = SPW_SIZE_MAX;

  memset (estimate->shares, 0, sizeof estimate->shares);
  add_model (estimate, model, &estimate->taken, split, layer_bytes);
  if (estimate->draft != NULL)
    add_draft (estimate, split);
  add_rest (estimate);

  for (guint i = 0; i < estimate->n_gpus; i++)
    if (spw_gpu_share_add_up (&estimate->shares[i]) > 0)
      least = MIN (least, estimate->gpus[i].free - estimate->gpus[i].margin -
                              spw_gpu_share_add_up (&estimate->shares[i]));

  return least;
}

/* Sets the estimate's split to the best one. The shares are those of another, whose layers take
 * @layer_bytes. */
static void
find_balance (SpwEstimate *estimate, const SpwLlamaModel *model, const double *layer_bytes)
{
  guint n_layers = model->shape->n_layers + 1 - model->first_on_gpu;
  double sizes[MAX_STEPS], rooms[SPW_MAX_MODEL_GPUS];

  for (guint i = 0; i < n_layers; i++)
    sizes[i] = spw_llama_model_measure_weights (model, model->first_on_gpu + i) +
               spw_llama_model_measure_cache (model, model->first_on_gpu + i);

  for (guint i = 0; i < estimate->taken.length; i++)
    {
      const SpwFitGpu *gpu = &estimate->gpus[estimate->taken.indexes[i]];
      double fixed = (double) spw_gpu_share_add_up (&estimate->shares[estimate->taken.indexes[i]]) -
                     layer_bytes[i];

      if (fixed <= 0)
        fixed = (double) get_overhead (gpu) +
                spw_llama_model_measure_compute (model, (SpwLlamaDuties){ .has_input = TRUE });
      rooms[i] = (double) (gpu->free - gpu->margin) - fixed;
    }

  spw_split_to_balance (sizes, n_layers, rooms, estimate->taken.length, estimate->split);
}

/* Whether llama.cpp's --fit would move layers between GPUs, which any placing by hand forbids. */
gboolean
spw_llama_balances_itself (const SpwEstimate *estimate)
{
  return estimate->may_balance && estimate->options.gpu_layers > estimate->shape->n_layers &&
         !has_overrides (estimate);
}

static gboolean
misses_fit_target (const SpwEstimate *estimate)
{
  for (guint i = 0; i < estimate->n_gpus; i++)
    if ((double) (estimate->gpus[i].free - spw_gpu_share_add_up (&estimate->shares[i])) <
        (double) estimate->options.fit_target_mib * SPW_MIB)
      return TRUE;

  return FALSE;
}

void
spw_llama_place (SpwEstimate *estimate)
{
  double layer_bytes[SPW_MAX_MODEL_GPUS] = { 0 };
  float given[SPW_MAX_MODEL_GPUS];
  SpwLlamaModel model;
  gint64 spare;

  init_main_model (&model, estimate);
  spw_llama_parse_split (estimate->options.tensor_split, given);
  spare = place_by (estimate, &model, given, layer_bytes);
  if (estimate->taken.length < 2 || !(estimate->balances || (spw_llama_balances_itself (estimate) &&
                                                             misses_fit_target (estimate))))
    return;

  find_balance (estimate, &model, layer_bytes);
  estimate->is_balanced = place_by (estimate, &model, estimate->split, NULL) > spare;
  if (!estimate->is_balanced)
    place_by (estimate, &model, given, NULL);
}
