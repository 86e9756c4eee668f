/* SPDX-License-Identifier: GPL-3.0-or-later */

/* vLLM, which reserves a fraction of each GPU's whole memory. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "models/engines/spw-serving.h"

#define AT SPW_OPTION_AT
#define DEFAULT_FRACTION 0.92
#define BLOCK_TOKENS 16

/* What it finds that its activations, its graphs and the driver take. It is a guess. */
#define WORK (2560 * SPW_MIB)

/* The largest batch that it chooses by itself, and that the guess is for. */
#define MAX_USUAL_BATCH 16384

/* It reads how much is free after it has made its own context, of about this size. */
#define CONTEXT (300 * SPW_MIB)

static const char *
set_length (const SpwSetting *setting)
{
  setting->options->shortens =
      spw_option_is_any (setting->value, (const char *[]){ "auto", "-1", NULL });
  if (!setting->options->shortens)
    return spw_serving_set_amount (setting);

  setting->options->context = SPW_UNKNOWN;
  return NULL;
}

static const SpwOption table[] = {
  { { "model" }, spw_option_set_text, AT (model) },
  { { "revision" }, spw_option_set_text, AT (revision) },
  { { "download-dir" }, spw_option_set_text, AT (download_dir) },
  { { "config" }, spw_option_set_text, AT (config) },
  { { "gpu-memory-utilization" }, spw_serving_set_fraction, AT (fraction) },
  { { "max-model-len" }, set_length, AT (context) },
  { { "ALLOW_LONG_MAX_MODEL_LEN" }, spw_option_set_flag, AT (allows_long) },
  { { "max-num-batched-tokens" }, spw_serving_set_amount, AT (batch) },
  { { "kv-cache-memory-bytes" }, spw_serving_set_amount, AT (pool_bytes) },
  { { "kv-cache-dtype" }, spw_serving_set_cache_type, AT (cache_bytes) },
  { { "dtype" }, spw_option_set_float_type, AT (weight_bytes) },
  { { "quantization", "q" }, spw_option_set_text, AT (quantization) },
  { { "cpu-offload-gb" }, spw_serving_set_gib, AT (cpu_offload_gib) },
  { { "tensor-parallel-size", "tp" }, spw_serving_set_parallel, AT (tensor_parallel) },
  { { "pipeline-parallel-size", "pp" }, spw_serving_set_parallel, AT (pipeline_parallel) },
  { { "data-parallel-size", "dp" }, spw_serving_set_parallel, AT (data_parallel) },
  { { "speculative-config", "sc", "speculative-model", "lora-modules", "enable-lora" },
    spw_option_set_uncovered,
    .flags = SPW_OPTION_SWITCH },
  { { "hf-overrides", "rope-scaling", "num-gpu-blocks-override", "PP_LAYER_PARTITION" },
    spw_option_set_uncovered },
  { { "decode-context-parallel-size", "dcp", "prefill-context-parallel-size", "pcp", "nnodes" },
    spw_option_set_uncovered },
  { { "disable-sliding-window", "disable-hybrid-kv-cache-manager" },
    spw_option_set_uncovered,
    .flags = SPW_OPTION_FLAG },
  { { NULL } },
};

static const SpwSyntax syntax = { .options = table,
                                  .variable_prefix = "VLLM_",
                                  .is_argparse = TRUE };

/* As CUDA tells it, which leaves out what the driver has reserved. */
static gint64
get_total (const SpwFitGpu *gpu)
{
  return MAX (gpu->capacity - (gpu->slot != NULL ? MAX (gpu->slot->vram_reserved, 0) : 0), 0);
}

static gint64
choose_batch (const SpwFitGpu *gpu)
{
  const char *name = gpu->slot != NULL && gpu->slot->name != NULL ? gpu->slot->name : "";

  if (get_total (gpu) >= 160 * SPW_GIB)
    return MAX_USUAL_BATCH;
  if (get_total (gpu) >= 70 * SPW_GIB && strstr (name, "A100") == NULL &&
      strstr (name, "GB10") == NULL)
    return 8192;

  return 2048;
}

static void
prepare (SpwEstimate *estimate)
{
  SpwLoadOptions *options = &estimate->options;

  if (options->shortens > 0 && options->context <= 0)
    estimate->least_context = 1;
  if (!(options->fraction > 0 && options->fraction <= 1))
    options->fraction = DEFAULT_FRACTION;

  spw_option_fill (&options->batch, 1, choose_batch (&estimate->gpus[0]));
  if (options->batch > MAX_USUAL_BATCH && !spw_is_known (estimate->gpus[0].overhead))
    estimate->uncovered = "--max-num-batched-tokens";

  spw_serving_prepare (estimate);
}

/* In a model with recurrent layers, a block grows until it can hold one layer's state. */
static double
count_block_tokens (const SpwEstimate *estimate)
{
  const SpwShape *shape = estimate->shape;
  double token = 0, state = 0;

  for (gint64 i = 0; i < shape->n_layers; i++)
    {
      token = fmax (token, spw_serving_measure_token (estimate, &shape->layers[i]));
      if (shape->layers[i].is_recurrent)
        state = (double) shape->served_state / (double) estimate->options.tensor_parallel;
    }

  return BLOCK_TOKENS * (token > 0 ? fmax (ceil (state / token / BLOCK_TOKENS), 1) : 1);
}

/* The cache of one request of @length tokens, on one GPU. */
static double
measure_request (const SpwEstimate *estimate, SpwStage stage, double block, double length)
{
  const SpwShape *shape = estimate->shape;
  double in_window = fmin ((double) (shape->window - 1 + estimate->options.batch), length), sum = 0;

  for (gint64 i = stage.first; i < stage.last; i++)
    {
      const SpwLayer *layer = &shape->layers[i];
      double n_blocks = layer->slides ? ceil (in_window / block) + 1 : ceil (length / block);

      sum += n_blocks * block * spw_serving_measure_token (estimate, layer);
      if (layer->is_recurrent)
        sum += (double) shape->served_state / (double) estimate->options.tensor_parallel;
    }

  return sum;
}

/* Sets what a @pool on the GPU of that @rank allows. */
static void
divide_pool (SpwEstimate *estimate, guint rank, double pool)
{
  SpwStage stage = spw_serving_get_stage (estimate, rank);
  double block = count_block_tokens (estimate), context = (double) estimate->options.context;
  double request = measure_request (estimate, stage, block, context), low = 0, high = G_MAXINT32;

  while (low < high)
    {
      double middle = ceil ((low + high) / 2);

      if (measure_request (estimate, stage, block, middle * block) <= pool)
        low = middle;
      else
        high = middle - 1;
    }

  spw_serving_lower (&estimate->longest_request,
                     request <= pool ? fmax (low * block, context) : low * block);
  if (request > 0)
    spw_serving_lower (&estimate->pool_tokens,
                       floor (pool / request * ceil (context / block)) * block);
  estimate->request_cache =
      MAX (estimate->request_cache, (gint64) fmin (request, (double) SPW_SIZE_MAX));
}

static void
reserve (SpwEstimate *estimate, guint rank)
{
  const SpwFitGpu *gpu = &estimate->gpus[estimate->taken.indexes[rank]];
  SpwGpuShare *share = &estimate->shares[estimate->taken.indexes[rank]];
  gint64 requested = (gint64) ceil ((double) get_total (gpu) * estimate->options.fraction);

  spw_add_bytes (&share->weights, spw_serving_measure_weights (estimate, rank));
  share->overhead = spw_fit_gpu_get_overhead (gpu, WORK);
  share->cache = estimate->options.pool_bytes > 0
                     ? estimate->options.pool_bytes
                     : MAX (requested - spw_gpu_share_add_up (share), 0);
  share->need =
      estimate->options.pool_bytes > 0 ? spw_gpu_share_add_up (share) : MAX (requested, 1);
  share->to_start = requested + CONTEXT;
  share->optional = 2 * CONTEXT;
  if (estimate->shape->kind == SPW_SHAPE_LANGUAGE)
    divide_pool (estimate, rank, (double) share->cache);
  if (share->cache == 0 && estimate->shape->kind != SPW_SHAPE_ABSENT &&
      estimate->refusal == SPW_REFUSAL_NONE)
    estimate->refusal = SPW_REFUSAL_NO_POOL;
}

static void
place (SpwEstimate *estimate)
{
  spw_serving_take_gpus (estimate);
  for (guint i = 0; i < estimate->taken.length; i++)
    reserve (estimate, i);

  if (estimate->refusal == SPW_REFUSAL_NONE && spw_is_known (estimate->longest_request) &&
      estimate->longest_request < estimate->options.context)
    estimate->refusal = SPW_REFUSAL_SMALL_POOL;
}

static void
spell (const SpwEstimate *estimate, SpwChanges changes, GStrv *lines)
{
  static const SpwServingWords words = { .fraction = "--gpu-memory-utilization",
                                         .context = "--max-model-len",
                                         .parallel = "--tensor-parallel-size",
                                         .fp8 = "fp8" };

  spw_serving_spell (estimate, changes, &words, lines);
}

/* Whether a GPU lacks the room for a cache whose size is given, rather than for vLLM's part. */
static gboolean
is_pool_too_large (const SpwEstimate *estimate)
{
  for (guint i = 0; estimate->options.pool_bytes > 0 && i < estimate->n_gpus; i++)
    if (estimate->shares[i].need > estimate->gpus[i].free)
      return TRUE;

  return FALSE;
}

static void
add_notes (const SpwEstimate *estimate, GStrv *notes)
{
  g_autofree char *percent = spw_format_percent (100 * estimate->options.fraction);

  if (is_pool_too_large (estimate))
    spw_add_note (
        notes,
        _ ("The cache that --kv-cache-memory-bytes asks for does not fit. Without that option, vLLM chooses its size."));
  else if (spw_estimate_get_spare (estimate, FALSE) < 0)
    spw_add_note (
        notes,
        /* Translators: %s is a percentage */
        _ ("vLLM does not start unless %s of the GPU is free, after its own start has taken a little."),
        percent);

  spw_serving_add_notes (estimate, notes);
  if (!spw_is_known (estimate->gpus[0].overhead) && estimate->shape->kind != SPW_SHAPE_ABSENT)
    spw_add_note (
        notes,
        _ ("The overhead is a guess of what vLLM sets aside for its work. Its log tells the real figure, which --overhead takes."));
}

const SpwEngine spw_vllm_engine = {
  .name = "vllm",
  .title = "vLLM",
  .program = "^vllm(\\.entrypoints\\..*)?$",
  .syntax = &syntax,
  .format = SPW_FORMAT_SAFETENSORS,
  .reserves = TRUE,
  .prepare = prepare,
  .estimate = place,
  .spell = spell,
  .add_notes = add_notes,
};
