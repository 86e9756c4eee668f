/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What each layer of a model caches, by its config.json. */

#include "base/json/spw-json-values.h"
#include "base/spw-reading.h"
#include "models/formats/spw-model-config.h"

typedef enum
{
  ATTENDS = 1 << 0,
  SLIDES = 1 << 1,
  RECURS = 1 << 2,
  IS_OTHER = 1 << 3,
} LayerFlags;

static guint
parse_layer_type (const char *name)
{
  static const struct
  {
    const char *name;
    guint flags;
  } types[] = {
    { "full_attention", ATTENDS },
    { "attention", ATTENDS },
    { "sliding_attention", ATTENDS | SLIDES },
    { "chunked_attention", ATTENDS | SLIDES },
    { "linear_attention", RECURS },
    { "mamba", RECURS },
    { "conv", RECURS },
    { "hybrid", ATTENDS | RECURS },
    { "hybrid_sliding", ATTENDS | SLIDES | RECURS },
    { "moe", 0 },
    { "mlp", 0 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_strcmp0 (types[i].name, name) == 0)
      return types[i].flags;

  return ATTENDS | IS_OTHER;
}

static guint
parse_layer_letter (char letter)
{
  if (letter == '*')
    return ATTENDS;

  return letter == 'M' ? RECURS : 0;
}

/* Qwen's files name a window whether or not it is used. An unknown model may have a key of its own
 * for which layers slide, so all its layers count as full ones. */
static gboolean
slides_by_rule (const SpwModelConfig *config, gint64 index)
{
  static const char *const all_sliding[] = { "ministral", "mistral",    "mixtral", "phi3",
                                             "phimoe",    "starcoder2", NULL };
  gint64 period = spw_model_config_get (config, "sliding_window_pattern");

  if (g_str_has_prefix (config->model_type, "qwen") ||
      spw_json_get_member (config->text, "use_sliding_window") != NULL)
    return spw_model_config_get (config, "use_sliding_window") &&
           index >= spw_model_config_get (config, "max_window_layers");

  return period > 0 ? (index + 1) % period != 0 : g_strv_contains (all_sliding, config->model_type);
}

/* Nullable. */
static JsonNode *
get_layer_types (const SpwModelConfig *config)
{
  JsonNode *types = spw_json_get_member (config->text, "layer_types");

  return spw_json_is_list (types) ? types : spw_json_get_member (config->text, "layers_block_type");
}

/* 0 if the file does not tell. */
gint64
spw_model_config_count_layers (const SpwModelConfig *self)
{
  gint64 told = spw_model_config_get (self, "num_hidden_layers");

  return told > 0 ? told : spw_json_count_elements (get_layer_types (self));
}

static guint
get_layer_flags (const SpwModelConfig *config, gint64 index)
{
  JsonNode *types = get_layer_types (config);
  const char *letters = spw_model_config_peek (config, "hybrid_override_pattern");
  gint64 interval = spw_model_config_get (config, "full_attention_interval");

  if (index < spw_json_count_elements (types))
    {
      g_autofree char *name = spw_json_read_text (spw_json_get_element (types, index));

      return parse_layer_type (name);
    }

  if (letters != NULL && index < (gint64) strnlen (letters, SPW_MAX_LAYERS))
    return parse_layer_letter (letters[index]);
  if (interval > 0)
    return (index + 1) % interval == 0 ? ATTENDS : RECURS;

  return ATTENDS | (slides_by_rule (config, index) ? SLIDES : 0);
}

/* Returns the elements of one token's keys; unknown if the file does not tell. */
static gint64
count_key_elements (const SpwModelConfig *config, const SpwShape *shape, gboolean slides)
{
  gint64 heads = shape->kv_heads, head = spw_model_config_get (config, "head_dim");

  if (head == 0 && shape->max_heads > 0)
    head = shape->width / shape->max_heads;
  if (!slides && spw_model_config_get (config, "global_head_dim") > 0)
    head = spw_model_config_get (config, "global_head_dim");
  if (!slides && spw_model_config_get (config, "attention_k_eq_v") &&
      spw_model_config_get (config, "num_global_key_value_heads") > 0)
    heads = spw_model_config_get (config, "num_global_key_value_heads");

  return heads > 0 && head > 0 ? spw_shape_multiply (heads, head) : SPW_UNKNOWN;
}

static gint64
count_kv_heads (const SpwModelConfig *config)
{
  gint64 told = spw_model_config_get (config, "num_key_value_heads");

  if (spw_model_config_get (config, "kv_lora_rank") > 0)
    return 1;
  if (told > 0)
    return told;
  if (spw_model_config_get (config, "new_decoder_architecture"))
    return spw_model_config_get (config, "num_kv_heads");

  return spw_model_config_get (config, "multi_query")
             ? 1
             : spw_model_config_get (config, "num_attention_heads");
}

/* Fills in the layers of @shape, which has its width and its heads. The elements of a layer's keys
 * and values are unknown if the file does not tell them. */
void
spw_model_config_describe_layers (const SpwModelConfig *self, SpwShape *shape)
{
  gint64 n_cached = shape->n_layers - spw_model_config_get (self, "num_kv_shared_layers");
  gint64 latent = spw_model_config_get (self, "kv_lora_rank");

  shape->kv_heads = count_kv_heads (self);
  shape->window = spw_model_config_get (self, "sliding_window");
  shape->has_own_cache =
      spw_model_config_get (self, "index_topk") > 0 || spw_model_config_get (self, "num_loops") > 1;
  for (gint64 i = 0; i < n_cached; i++)
    {
      SpwLayer *layer = &shape->layers[i];
      guint flags = get_layer_flags (self, i);

      shape->has_own_cache |= (flags & IS_OTHER) != 0;
      layer->is_recurrent = (flags & RECURS) != 0;
      layer->slides = (flags & SLIDES) != 0 && shape->window > 0;
      if ((flags & ATTENDS) != 0 && latent > 0)
        layer->k_elements = latent + spw_model_config_get (self, "qk_rope_head_dim");
      else if ((flags & ATTENDS) != 0)
        layer->k_elements = layer->v_elements = count_key_elements (self, shape, layer->slides);
    }
}

/* What a recurrent layer keeps for a sequence, in elements. */
typedef struct
{
  gint64 channels; /* of its convolution, for each token of the kernel */
  gint64 kernel;
  gint64 state;
} Recurrence;

static Recurrence
read_recurrence (const SpwModelConfig *config, gint64 width)
{
  gint64 key_length = spw_model_config_get (config, "linear_key_head_dim");
  gint64 keys =
      spw_shape_multiply (spw_model_config_get (config, "linear_num_key_heads"), key_length);
  gint64 values = spw_shape_multiply (spw_model_config_get (config, "linear_num_value_heads"),
                                      spw_model_config_get (config, "linear_value_head_dim"));
  gint64 inner = spw_shape_multiply (spw_model_config_get (config, "mamba_num_heads"),
                                     spw_model_config_get (config, "mamba_head_dim"));
  gint64 state = spw_model_config_get (config, "ssm_state_size");

  /* A gated delta net, Mamba 2, or a convolution alone. */
  if (values > 0)
    return (Recurrence){ .channels = 2 * keys + values,
                         .kernel = spw_model_config_get (config, "linear_conv_kernel_dim"),
                         .state = spw_shape_multiply (values, key_length) };
  if (inner > 0)
    return (Recurrence){
      .channels = inner + 2 * spw_shape_multiply (spw_model_config_get (config, "n_groups"), state),
      .kernel = spw_model_config_get (config, "conv_kernel"),
      .state = spw_shape_multiply (inner, state)
    };

  return (Recurrence){ .channels = width, .kernel = spw_model_config_get (config, "conv_L_cache") };
}

/* Gives @shape, which has its layers and its type, the size of a recurrent state. transformers
 * keeps the state in 32 bits and the whole kernel; vLLM keeps a token less. */
void
spw_model_config_describe_state (const SpwModelConfig *self, SpwShape *shape)
{
  Recurrence sizes = read_recurrence (self, shape->width);
  gint64 row = spw_shape_multiply (sizes.channels, shape->element_bytes);
  gboolean is_wide =
      g_strcmp0 (spw_model_config_peek (self, "mamba_ssm_dtype"), "float32") == 0 ||
      g_strcmp0 (spw_model_config_peek (self, "mamba_ssm_cache_dtype"), "float32") == 0;

  shape->state = spw_size_add (spw_shape_multiply (row, sizes.kernel), 4 * sizes.state);
  shape->served_state = spw_size_add (spw_shape_multiply (row, MAX (sizes.kernel - 1, 0)),
                                      (is_wide ? 4 : 2) * sizes.state);
  for (gint64 i = 0; i < shape->n_layers; i++)
    shape->has_own_cache |= shape->layers[i].is_recurrent && shape->state == 0;
}
