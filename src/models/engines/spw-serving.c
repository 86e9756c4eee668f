/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/engines/spw-serving.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"

/* Kernels pad the experts of an MXFP4 model, from a width of 2880 to 2944 by 3072. */
#define MXFP4_PADDING 0.09

/* As vLLM has it, 32k is 32000 and 32K is 32768. */
const char *
spw_serving_set_amount (const SpwSetting *setting)
{
  static const char units[] = "kmgKMG";
  char *end;
  double value = g_ascii_strtod (setting->value, &end);
  const char *unit = *end != '\0' && end[1] == '\0' ? strchr (units, *end) : NULL;

  if (unit != NULL)
    value *= pow (g_ascii_isupper (*unit) ? 1024 : 1000, (double) ((unit - units) % 3 + 1));
  if ((unit == NULL && (*end != '\0' || value != floor (value))) ||
      !(value >= 1 && value <= (double) SPW_SIZE_MAX))
    return _ ("a whole number, like 32768 or 32k");

  *(gint64 *) setting->member = llround (value);
  return NULL;
}

static gboolean
parse_real (const SpwSetting *setting, double min, double max)
{
  char *end;
  double value = g_ascii_strtod (setting->value, &end);

  if (end == setting->value || *end != '\0' || !(value >= min && value <= max))
    return FALSE;

  *(double *) setting->member = value;
  return TRUE;
}

const char *
spw_serving_set_fraction (const SpwSetting *setting)
{
  return parse_real (setting, 0.001, 1) ? NULL : _ ("a fraction up to 1, like 0.9");
}

const char *
spw_serving_set_gib (const SpwSetting *setting)
{
  return parse_real (setting, 0, G_MAXINT32) ? NULL : _ ("a number of GiB");
}

const char *
spw_serving_set_parallel (const SpwSetting *setting)
{
  return spw_option_parse_number (setting->value, 1, 256, setting->member)
             ? NULL
             : _ ("a number from 1 to 256");
}

const char *
spw_serving_set_cache_type (const SpwSetting *setting)
{
  if (g_str_has_prefix (setting->value, "fp8"))
    setting->options->cache_bytes = 1;
  else if (spw_option_set_float_type (setting) != NULL)
    spw_option_set_uncovered (setting);

  return NULL;
}

/* The bytes of a layer's weight, where it is quantized while it loads; 0 if that is not covered. */
static double
get_quantized_bytes (const char *method)
{
  if (g_str_equal (method, "fp8"))
    return 1;

  /* Four bits, and a scale of 32 for every 64. */
  return g_str_equal (method, "bitsandbytes") ? 0.5625 : 0;
}

/* Both load a model of 32 bits in 16. */
void
spw_serving_prepare (SpwEstimate *estimate)
{
  SpwLoadOptions *options = &estimate->options;

  spw_estimate_fill_context (estimate);
  spw_option_fill (&options->weight_bytes, 1, 2);
  spw_option_fill (&options->cache_bytes, 1, options->weight_bytes);
  spw_option_fill (&options->tensor_parallel, 1, 1);
  spw_option_fill (&options->pipeline_parallel, 1, 1);
  spw_option_fill (&options->data_parallel, 1, 1);
  options->is_unified = options->slots = 1;
  if (estimate->shape->is_quantized)
    options->quantization = NULL;

  if (options->quantization != NULL && get_quantized_bytes (options->quantization) == 0)
    estimate->uncovered = "--quantization";
  if (options->data_parallel > 1 && spw_shape_has_experts (estimate->shape))
    estimate->uncovered = "--data-parallel-size";

  estimate->names_gpus = options->main_gpu > 0;
  estimate->changes = SPW_CHANGE_FRACTION;
  if (estimate->shape->kind == SPW_SHAPE_LANGUAGE)
    estimate->changes |= SPW_CHANGE_CONTEXT | SPW_CHANGE_CACHE | SPW_CHANGE_PARALLEL;
}

/* An option that is not covered may be what lengthens the model. */
static gboolean
is_too_long (const SpwEstimate *estimate)
{
  const SpwLoadOptions *options = &estimate->options;

  return options->context > spw_estimate_get_context_limit (estimate) &&
         options->allows_long <= 0 && options->uncovered == NULL;
}

/* Takes as many GPUs as the options ask for, in their order, and refuses what both engines do. */
void
spw_serving_take_gpus (SpwEstimate *estimate)
{
  const SpwLoadOptions *options = &estimate->options;
  gint64 count =
      spw_shape_multiply (spw_shape_multiply (options->tensor_parallel, options->pipeline_parallel),
                          options->data_parallel);
  gint64 first = estimate->is_named ? 0 : MAX (options->main_gpu, 0);

  if (is_too_long (estimate))
    estimate->refusal = SPW_REFUSAL_CONTEXT;
  if (estimate->shape->max_heads % options->tensor_parallel != 0)
    estimate->refusal = SPW_REFUSAL_HEADS;
  if (first + count > estimate->n_gpus || estimate->lacks_gpu)
    {
      estimate->refusal = SPW_REFUSAL_FEW_GPUS;
      first = 0;
    }

  estimate->taken.length = MIN (count, estimate->n_gpus);
  for (guint i = 0; i < estimate->taken.length; i++)
    estimate->taken.indexes[i] = first + i;
}

/* The layers that do not divide evenly go to the stages before the last. */
SpwStage
spw_serving_get_stage (const SpwEstimate *estimate, guint rank)
{
  gint64 n_stages = estimate->options.pipeline_parallel, n_layers = estimate->shape->n_layers;
  gint64 stage = rank / estimate->options.tensor_parallel % n_stages, n_left = n_layers % n_stages;
  gint64 first_longer = n_stages - 1 - n_left, each = n_layers / n_stages;

  return (SpwStage){
    .first = stage * each + CLAMP (stage - first_longer, 0, n_left),
    .last = (stage + 1) * each + CLAMP (stage + 1 - first_longer, 0, n_left),
  };
}

double
spw_serving_measure_weights (const SpwEstimate *estimate, guint rank)
{
  const SpwShape *shape = estimate->shape;
  const SpwLoadOptions *options = &estimate->options;
  SpwStage stage = spw_serving_get_stage (estimate, rank);
  double stored = (double) MAX (shape->element_bytes, 1), layers = 0;
  double scale = shape->is_quantized ? 1 : (double) options->weight_bytes / stored;
  double quantized =
      options->quantization != NULL ? get_quantized_bytes (options->quantization) : 0;
  double ends = (double) ((stage.first == 0 ? shape->input : 0) +
                          (stage.last == shape->n_layers ? shape->output : 0));

  for (gint64 i = stage.first; i < stage.last; i++)
    layers += (double) shape->layers[i].weights +
              (double) shape->layers[i].experts * (shape->is_mxfp4 ? 1 + MXFP4_PADDING : 1);

  layers *= (quantized > 0 ? quantized / stored : scale) / (double) options->tensor_parallel;
  if (options->cpu_offload_gib > 0)
    layers = fmax (layers - options->cpu_offload_gib * SPW_GIB, 0);

  return layers + ends * scale / (double) options->tensor_parallel;
}

/* One token in one layer's cache, on one GPU. Each has at least one head, and so all of a latent
 * cache. */
double
spw_serving_measure_token (const SpwEstimate *estimate, const SpwLayer *layer)
{
  gint64 n_parts = CLAMP (estimate->shape->kv_heads, 1, estimate->options.tensor_parallel);

  return (double) (layer->k_elements + layer->v_elements) * (double) estimate->options.cache_bytes /
         (double) n_parts;
}

/* Makes @figure, which may be unknown, at most @limit. All GPUs go by the one that has least. */
void
spw_serving_lower (gint64 *figure, double limit)
{
  gint64 count = (gint64) fmin (fmax (limit, 0), (double) SPW_SIZE_MAX);

  if (!spw_is_known (*figure) || count < *figure)
    *figure = count;
}

void
spw_serving_spell (const SpwEstimate *estimate,
                   SpwChanges changes,
                   const SpwServingWords *words,
                   GStrv *lines)
{
  const SpwLoadOptions *options = &estimate->options;
  g_autoptr (GString) line = g_string_new (NULL);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (changes & SPW_CHANGE_PARALLEL)
    spw_spell_option (line, words->parallel, options->tensor_parallel);
  if (changes & SPW_CHANGE_FRACTION)
    g_string_append_printf (line, " %s %s", words->fraction,
                            g_ascii_formatd (number, sizeof number, "%.2f", options->fraction));
  if (changes & SPW_CHANGE_CONTEXT)
    spw_spell_option (line, words->context, options->context);
  if (changes & SPW_CHANGE_CACHE)
    g_string_append_printf (line, " --kv-cache-dtype %s", words->fp8);

  if (line->len > 0)
    spw_words_add (lines, line->str + 1);
}

void
spw_serving_add_notes (const SpwEstimate *estimate, GStrv *notes)
{
  char pool[SPW_DIGITS_SIZE], longest[SPW_DIGITS_SIZE];

  if (estimate->pool_tokens > 0 && estimate->longest_request > 0)
    spw_add_note (
        /* Translators: two numbers of tokens */
        notes, _ ("Its cache has room for about %s tokens, and the longest request can have %s."),
        spw_print_digits (pool, estimate->pool_tokens),
        spw_print_digits (
            longest, MIN (estimate->longest_request, spw_estimate_get_context_limit (estimate))));
  if (estimate->gpus[0].slot == NULL)
    spw_add_note (
        notes,
        _ ("What it reserves depends on the size of the GPU, which is taken to be all that is free."));
}
