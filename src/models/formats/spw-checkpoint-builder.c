/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-checkpoint-builder.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "base/spw-reading.h"

/* What a layer's tensors tell of its cache. */
typedef struct
{
  gint64 k_rows;
  gint64 v_rows;
  gboolean has_state;
} Evidence;

typedef struct
{
  SpwShape *shape;
  gboolean is_tied;
  gboolean has_embeddings;
  gint64 head; /* the size of the output matrix */
  Evidence evidence[SPW_MAX_LAYERS];
} Builder;

static gboolean
has_any_prefix (const char *name, const char *const *prefixes)
{
  for (guint i = 0; prefixes[i] != NULL; i++)
    if (g_str_has_prefix (name, prefixes[i]))
      return TRUE;

  return FALSE;
}

/* Moves past the modules that only wrap the language model. */
static const char *
unwrap (const char *name)
{
  static const char *const wrappers[] = { "model.",       "language_model.", "text_model.",
                                          "llm.",         "decoder.",        "backbone.",
                                          "transformer.", "gpt_neox.",       NULL };

  while (has_any_prefix (name, wrappers))
    name = strchr (name, '.') + 1;

  return name;
}

/* Unknown if @name, which is unwrapped, is of no layer. */
static gint64
find_layer (const char *name)
{
  static const char *const stacks[] = { "layers.", "h.", "blocks.", NULL };
  const char *number = has_any_prefix (name, stacks) ? strchr (name, '.') + 1 : "";

  return g_ascii_isdigit (*number) ? g_ascii_strtoll (number, NULL, 10) : SPW_UNKNOWN;
}

/* 0 for a type that a loader leaves as it is. */
static gint64
get_float_bytes (const char *type)
{
  if (g_str_equal (type, "F16") || g_str_equal (type, "BF16"))
    return 2;

  return g_str_equal (type, "F32") ? 4 : 0;
}

/* Returns the size of @tensor once it is loaded. A quantized model's scales keep their type. */
static gint64
load (SpwShape *shape, const SpwSafetensor *tensor)
{
  gint64 bytes = get_float_bytes (tensor->type);
  gboolean is_fp4 =
      g_str_has_suffix (tensor->name, "_blocks") || g_str_has_suffix (tensor->name, "_scales");

  if (shape->element_bytes == 0)
    shape->element_bytes = bytes;
  if (shape->is_mxfp4 ? is_fp4 : g_str_has_prefix (tensor->type, "F8"))
    shape->packed = spw_size_add (shape->packed, tensor->size);
  if (bytes == 0 || shape->is_quantized || shape->kind != SPW_SHAPE_LANGUAGE)
    return tensor->size;

  return tensor->size / bytes * shape->element_bytes;
}

static void
add_to_layer (Builder *self, gint64 index, const SpwSafetensor *tensor, gint64 size)
{
  SpwLayer *layer = &self->shape->layers[index];
  Evidence *evidence = &self->evidence[index];
  gint64 *sum = strstr (tensor->name, ".experts.") != NULL ? &layer->experts : &layer->weights;
  gboolean is_unpacked = tensor->dimensions[1] == self->shape->width;

  *sum = spw_size_add (*sum, size);
  if (is_unpacked && g_str_has_suffix (tensor->name, ".k_proj.weight"))
    evidence->k_rows = tensor->dimensions[0];
  if (is_unpacked && g_str_has_suffix (tensor->name, ".v_proj.weight"))
    evidence->v_rows = tensor->dimensions[0];
  evidence->has_state |= g_str_has_suffix (tensor->name, ".A_log");
}

/* The parts of an image or video model that ComfyUI keeps in one file. */
static void
add_to_part (SpwShape *shape, const char *name, gint64 size)
{
  static const char *const denoisers[] = {
    "model.diffusion_model.", "model.model.",        "net.", "double_blocks.", "single_blocks.",
    "joint_blocks.",          "transformer_blocks.", NULL
  };
  static const char *const encoders[] = { "cond_stage_model.", "text_encoders.", "conditioner.",
                                          NULL };

  if (has_any_prefix (name, denoisers))
    shape->denoiser = spw_size_add (shape->denoiser, size);
  if (has_any_prefix (name, encoders))
    shape->text_encoders = spw_size_add (shape->text_encoders, size);
}

/* The layers that predict several tokens at once are in the file, and are not loaded. */
static void
add_tensor (const SpwSafetensor *tensor, gpointer user_data)
{
  Builder *self = user_data;
  SpwShape *shape = self->shape;
  const char *name = unwrap (tensor->name);
  gint64 index = find_layer (name), size;

  shape->file_size = spw_size_add (shape->file_size, tensor->size);
  if (shape->kind == SPW_SHAPE_LANGUAGE &&
      (index >= shape->n_layers || g_str_has_prefix (name, "mtp")))
    return;

  size = load (shape, tensor);
  if (shape->kind != SPW_SHAPE_LANGUAGE)
    add_to_part (shape, tensor->name, size);

  if (shape->kind == SPW_SHAPE_LANGUAGE && spw_is_known (index))
    add_to_layer (self, index, tensor, size);
  else if (g_str_equal (name, "lm_head.weight"))
    self->head = spw_size_add (self->head, size);
  else
    shape->input = spw_size_add (shape->input, size);

  self->has_embeddings |=
      g_str_equal (name, "embed_tokens.weight") || g_str_equal (name, "wte.weight");
}

/* The tensors are trusted over the configuration, whose defaults differ from model to model.
 * Returns FALSE if neither tells the layer's cache. */
static gboolean
weigh_evidence (SpwLayer *layer, const Evidence *evidence)
{
  if (evidence->has_state && !layer->is_recurrent)
    {
      layer->is_recurrent = TRUE;
      if (evidence->k_rows == 0)
        layer->k_elements = layer->v_elements = 0;
    }

  if (layer->v_elements != 0 && evidence->k_rows > 0)
    {
      layer->k_elements = evidence->k_rows;
      layer->v_elements = evidence->v_rows > 0 ? evidence->v_rows : evidence->k_rows;
    }

  return spw_is_known (layer->k_elements);
}

static gboolean
refuse_lack (const char *config_path, const char *key, GError **error)
{
  g_autofree char *reason =
      /* Translators: %s is the name of a key */
      g_strdup_printf (_ ("it lacks “%s”, so the model’s cache is unknown"), key);

  return spw_refuse_file (config_path, reason, error);
}

static gint64
count_busiest (const SpwModelConfig *config, gint64 width)
{
  gint64 dense = spw_model_config_get (config, "intermediate_size");
  gint64 expert = spw_model_config_get (config, "moe_intermediate_size");

  if (dense == 0)
    dense = 4 * width;

  return MAX (3 * dense, spw_shape_multiply (spw_model_config_get (config, "num_experts_per_tok"),
                                             3 * (expert > 0 ? expert : dense) + 2 * width));
}

static SpwShape *
create_shape (const SpwModelConfig *config, gint64 n_layers)
{
  JsonNode *outer = spw_json_get_member (config->root, "quantization_config");
  JsonNode *quantization =
      outer != NULL ? outer : spw_json_get_member (config->text, "quantization_config");
  const char *method = spw_json_peek_text (quantization, "quant_method");
  SpwShape *shape = spw_shape_new (config->model_type, n_layers);

  shape->format = SPW_FORMAT_SAFETENSORS;
  shape->kind = n_layers > 0 ? SPW_SHAPE_LANGUAGE : SPW_SHAPE_OTHER;
  shape->is_quantized = spw_json_get_object (quantization) != NULL;
  shape->element_bytes = spw_model_config_get_element_bytes (config);
  shape->is_mxfp4 = g_strcmp0 (method, "mxfp4") == 0;
  if (shape->is_quantized && shape->element_bytes == 0)
    shape->element_bytes = 2;
  if (n_layers == 0)
    return shape;

  shape->context_length = spw_model_config_get_context (config);
  shape->width = spw_model_config_get (config, "hidden_size");
  shape->vocabulary = spw_model_config_get (config, "vocab_size");
  shape->max_heads = spw_model_config_get (config, "num_attention_heads");
  shape->busiest = count_busiest (config, shape->width);
  spw_model_config_describe_layers (config, shape);
  return shape;
}

/* Gemma ties its output to its embeddings unless it says otherwise. */
static gboolean
is_tied (const SpwModelConfig *config)
{
  JsonNode *told = spw_json_get_member (config->root, "tie_word_embeddings");

  if (told == NULL)
    told = spw_json_get_member (config->text, "tie_word_embeddings");

  return told != NULL ? spw_json_read_flag (told) : g_str_has_prefix (config->model_type, "gemma");
}

static void
finish_weights (Builder *self)
{
  SpwShape *shape = self->shape;
  gint64 rest;

  shape->output = self->is_tied && self->has_embeddings ? 0 : self->head;
  shape->element_bytes = MAX (shape->element_bytes, 2);
  if (shape->denoiser == 0)
    return;

  rest = spw_size_subtract (spw_shape_get_weights (shape), shape->denoiser + shape->text_encoders);
  shape->kind = SPW_SHAPE_DIFFUSION;
  shape->largest_part = MAX (MAX (shape->denoiser, shape->text_encoders), rest);
}

/* Weights whose names tell of no layer at all are counted as they are. */
static gboolean
lacks_layers (const SpwShape *shape)
{
  const SpwLayer *last = &shape->layers[MAX (shape->n_layers - 1, 0)];

  return shape->n_layers > 0 && shape->layers[0].weights > 0 && last->weights + last->experts == 0;
}

static gboolean
read_model (Builder *self,
            SpwStream *weights,
            const SpwModelConfig *config,
            const char *config_path,
            GError **error)
{
  SpwShape *shape = self->shape;

  if (!spw_safetensors_read (weights, add_tensor, self, error))
    return FALSE;

  if (lacks_layers (shape))
    return spw_refuse_file (weights->path, _ ("it has fewer layers than config.json says"), error);

  finish_weights (self);
  for (gint64 i = 0; i < shape->n_layers; i++)
    if (!weigh_evidence (&shape->layers[i], &self->evidence[i]))
      return refuse_lack (config_path,
                          shape->max_heads == 0 ? "num_attention_heads" : "hidden_size", error);

  spw_model_config_describe_state (config, shape);
  return spw_shape_get_weights (shape) > 0 ||
         spw_refuse_file (weights->path, _ ("it names no weights"), error);
}

/* Of what is no language model, or has no configuration, only the weights are counted. */
SpwShape *
spw_checkpoint_build (SpwStream *weights,
                      const SpwModelConfig *config,
                      const char *config_path,
                      GError **error)
{
  gboolean is_language_model = spw_model_config_is_language_model (config);
  gint64 n_layers = is_language_model ? spw_model_config_count_layers (config) : 0;
  g_autoptr (SpwShape) shape = create_shape (config, MIN (n_layers, SPW_MAX_LAYERS));
  Builder builder = { .shape = shape, .is_tied = is_tied (config) };

  if (is_language_model && n_layers == 0)
    refuse_lack (config_path, "num_hidden_layers", error);
  else if (n_layers > SPW_MAX_LAYERS)
    spw_refuse_file (config_path, _ ("it has more than 512 layers"), error);
  else if (read_model (&builder, weights, config, config_path, error))
    return g_steal_pointer (&shape);

  return NULL;
}
