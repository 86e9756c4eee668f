/* SPDX-License-Identifier: GPL-3.0-or-later */

/* SGLang, which reserves a fraction of what it finds free, and works in the rest. */

#include "config.h"

#include <glib/gi18n.h>

#include "models/engines/spw-serving.h"

#define AT SPW_OPTION_AT

/* It refuses GPUs of which one has less than this part of another's free memory. */
#define BALANCE 0.9

/* -1 turns the chunks off. */
static const char *
set_chunk (const SpwSetting *setting)
{
  return g_str_equal (setting->value, "-1") ? NULL : spw_serving_set_amount (setting);
}

static const SpwOption table[] = {
  { { "model-path", "model" }, spw_option_set_text, AT (model) },
  { { "revision" }, spw_option_set_text, AT (revision) },
  { { "download-dir" }, spw_option_set_text, AT (download_dir) },
  { { "config" }, spw_option_set_text, AT (config) },
  { { "mem-fraction-static" }, spw_serving_set_fraction, AT (fraction) },
  { { "context-length" }, spw_serving_set_amount, AT (context) },
  { { "ALLOW_OVERWRITE_LONGER_CONTEXT_LEN" }, spw_option_set_flag, AT (allows_long) },
  { { "max-total-tokens" }, spw_serving_set_amount, AT (pool_tokens) },
  { { "chunked-prefill-size" }, set_chunk, AT (batch) },
  { { "cuda-graph-max-bs" }, spw_option_set_count, AT (graph_batch) },
  { { "kv-cache-dtype" }, spw_serving_set_cache_type, AT (cache_bytes) },
  { { "dtype" }, spw_option_set_float_type, AT (weight_bytes) },
  { { "quantization" }, spw_option_set_text, AT (quantization) },
  { { "cpu-offload-gb" }, spw_serving_set_gib, AT (cpu_offload_gib) },
  { { "tensor-parallel-size", "tp-size", "tp" }, spw_serving_set_parallel, AT (tensor_parallel) },
  { { "pipeline-parallel-size", "pp-size", "pp" },
    spw_serving_set_parallel,
    AT (pipeline_parallel) },
  { { "data-parallel-size", "dp-size", "dp" }, spw_serving_set_parallel, AT (data_parallel) },
  { { "base-gpu-id" }, spw_option_set_number, AT (main_gpu) },
  { { "speculative-algorithm", "lora-paths", "json-model-override-args", "gpu-id-step", "nnodes" },
    spw_option_set_uncovered },
  { { "enable-lora", "enable-dp-attention" }, spw_option_set_uncovered, .flags = SPW_OPTION_FLAG },
  { { NULL } },
};

static const SpwSyntax syntax = { .options = table,
                                  .variable_prefix = "SGLANG_",
                                  .is_argparse = TRUE };

/* It leaves room for one chunk of a prompt and for its graphs, which are larger on a larger card.
 */
static double
choose_fraction (const SpwEstimate *estimate)
{
  static const struct
  {
    double below_gib;
    gint64 chunk;
    gint64 graph_batches[2]; /* on fewer than four GPUs, and on more */
  } classes[] = { { 35, 2048, { 24, 80 } },
                  { 60, 4096, { 32, 160 } },
                  { 160, 8192, { 256, 512 } },
                  { INFINITY, 16384, { 512, 512 } } };
  const SpwLoadOptions *options = &estimate->options;
  double total_mib = fmax ((double) estimate->gpus[0].capacity / SPW_MIB, 1), reserve_mib;
  gint64 chunk = options->batch, graph_batch = options->graph_batch;
  guint class = 0;

  while (total_mib >= classes[class].below_gib * 1024)
    class ++;

  spw_option_fill (&chunk, 1, classes[class].chunk);
  spw_option_fill (&graph_batch, 1, classes[class].graph_batches[options->tensor_parallel >= 4]);
  reserve_mib = 512 + 1.5 * (double) MAX (chunk, 2048) + 2 * (double) graph_batch +
                128 * (double) options->tensor_parallel * (double) options->pipeline_parallel;
  if (total_mib > 60 * 1024)
    reserve_mib = fmax (reserve_mib, 10240);

  return fmax (round (1000 * (total_mib - reserve_mib) / total_mib), 1) / 1000;
}

/* It divides its pool between tokens and recurrent states by rules that are not covered. */
static void
prepare (SpwEstimate *estimate)
{
  if (estimate->options.context <= 0)
    estimate->least_context = SPW_SMALL_CONTEXT;

  spw_serving_prepare (estimate);
  if (!(estimate->options.fraction > 0 && estimate->options.fraction <= 1))
    estimate->options.fraction = choose_fraction (estimate);

  for (gint64 i = 0; i < estimate->shape->n_layers; i++)
    if (estimate->shape->layers[i].is_recurrent)
      estimate->uncovered = "--mamba-full-memory-ratio";
}

/* What the GPU of that @rank has free once SGLang has made its context there. */
static double
get_found (const SpwEstimate *estimate, guint rank)
{
  const SpwFitGpu *gpu = &estimate->gpus[estimate->taken.indexes[rank]];

  return (double) MAX (gpu->free - spw_fit_gpu_get_overhead (gpu, SPW_DEFAULT_OVERHEAD), 0);
}

/* Sliding layers count as full ones, which errs on the short side. */
static double
measure_token (const SpwEstimate *estimate, guint rank)
{
  SpwStage stage = spw_serving_get_stage (estimate, rank);
  double sum = 0;

  for (gint64 i = stage.first; i < stage.last; i++)
    sum += spw_serving_measure_token (estimate, &estimate->shape->layers[i]);

  return sum;
}

/* @found is the least that any of its GPUs has free. */
static void
reserve (SpwEstimate *estimate, guint rank, double found)
{
  guint index = estimate->taken.indexes[rank];
  SpwGpuShare *share = &estimate->shares[index];
  double fraction = estimate->options.fraction, token = measure_token (estimate, rank);
  double weights = spw_serving_measure_weights (estimate, rank), pool = found * fraction - weights;

  if (token > 0 && estimate->options.pool_tokens > 0)
    pool = fmin (pool, token * (double) estimate->options.pool_tokens);

  share->overhead = spw_fit_gpu_get_overhead (&estimate->gpus[index], SPW_DEFAULT_OVERHEAD);
  spw_add_bytes (&share->weights, weights);
  spw_add_bytes (&share->cache, pool);
  spw_add_bytes (&share->optional,
                 fmin (found, (double) estimate->gpus[index].capacity) * (1 - fraction));
  if (pool <= 0)
    spw_add_bytes (&share->to_start,
                   (double) share->overhead + (weights + token * SPW_SMALL_CONTEXT) / fraction);
  if (pool <= 0 && estimate->refusal == SPW_REFUSAL_NONE)
    estimate->refusal = SPW_REFUSAL_NO_POOL;
  if (token > 0)
    spw_serving_lower (&estimate->pool_tokens, pool / token);
}

/* Makes each GPU's share ask for as much free memory as balances @most. */
static void
refuse_imbalance (SpwEstimate *estimate, double most)
{
  estimate->refusal = SPW_REFUSAL_IMBALANCE;
  for (guint i = 0; i < estimate->taken.length; i++)
    {
      SpwGpuShare *share = &estimate->shares[estimate->taken.indexes[i]];

      share->to_start = MAX (share->to_start, share->overhead + (gint64) ceil (BALANCE * most));
    }
}

static void
place (SpwEstimate *estimate)
{
  double least = INFINITY, most = 0;

  spw_serving_take_gpus (estimate);
  for (guint i = 0; i < estimate->taken.length; i++)
    {
      least = fmin (least, get_found (estimate, i));
      most = fmax (most, get_found (estimate, i));
    }

  for (guint i = 0; i < estimate->taken.length; i++)
    reserve (estimate, i, least);
  if (estimate->options.tensor_parallel > 1 && least < BALANCE * most &&
      (estimate->refusal == SPW_REFUSAL_NONE || estimate->refusal == SPW_REFUSAL_NO_POOL))
    refuse_imbalance (estimate, most);

  estimate->longest_request = estimate->pool_tokens;
}

static void
spell (const SpwEstimate *estimate, SpwChanges changes, GStrv *lines)
{
  static const SpwServingWords words = { .fraction = "--mem-fraction-static",
                                         .context = "--context-length",
                                         .parallel = "--tp-size",
                                         .fp8 = "fp8_e4m3" };

  spw_serving_spell (estimate, changes, &words, lines);
}

static void
add_notes (const SpwEstimate *estimate, GStrv *notes)
{
  if (estimate->longest_request > 0 && estimate->longest_request < estimate->options.context)
    spw_add_note (notes,
                  _ ("SGLang would start, and then turn down requests that fill this context."));

  spw_serving_add_notes (estimate, notes);
  spw_add_note (notes, _ ("SGLang reserves most of what it finds free, and works in the rest."));
}

const SpwEngine spw_sglang_engine = {
  .name = "sglang",
  .title = "SGLang",
  .program = "^sglang(\\.launch_server)?$",
  .syntax = &syntax,
  .format = SPW_FORMAT_SAFETENSORS,
  .reserves = TRUE,
  .prepare = prepare,
  .estimate = place,
  .spell = spell,
  .add_notes = add_notes,
};
