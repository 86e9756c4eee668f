/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-shape-builder.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"

/* A figure for each layer. */
typedef gint64 Counts[SPW_MAX_LAYERS];

/* The keys of one architecture. */
typedef struct
{
  SpwGguf *file;
  const char *architecture; /* clean, since a complaint quotes the key */
  gint64 n_layers;
  char name[256];
} Keys;

static const char *
qualify (Keys *keys, const char *key)
{
  g_snprintf (keys->name, sizeof keys->name, "%s.%s", keys->architecture, key);
  return keys->name;
}

static gint64
get (Keys *keys, const char *key, gint64 fallback)
{
  return spw_gguf_get_count (keys->file, qualify (keys, key), fallback);
}

/* Leaves @counts as they are if the key is absent. Returns the largest. */
static gint64
get_each (Keys *keys, const char *key, Counts counts)
{
  gint64 max = 0;

  spw_gguf_get_counts (keys->file, qualify (keys, key), counts, keys->n_layers);
  for (gint64 i = 0; i < keys->n_layers; i++)
    max = MAX (max, counts[i]);

  return max;
}

/* What llama.cpp knows of an architecture's sliding layers, where the file does not tell. */
typedef struct
{
  const char *architecture;
  gint64 period;          /* one layer in so many sees the whole context; with 0 none does */
  gboolean first_is_full; /* else it is the last of each period */
  gint64 window;          /* that it uses if the file has none */
} Sliding;

static const Sliding *
find_sliding (const char *architecture)
{
  static const Sliding known[] = {
    { .architecture = "afmoe", .period = 4 },
    { .architecture = "cohere2", .period = 4 },
    { .architecture = "cohere2moe", .period = 4, .first_is_full = TRUE },
    { .architecture = "exaone-moe", .period = 4 },
    { .architecture = "exaone4", .period = 4 },
    { .architecture = "gemma2", .period = 2, .window = 4096 },
    { .architecture = "gemma3", .period = 6 },
    { .architecture = "gemma3n", .period = 5 },
    { .architecture = "gpt-oss", .period = 2 },
    { .architecture = "gptoss", .period = 2 },
    { .architecture = "laguna", .period = 4, .first_is_full = TRUE },
    { .architecture = "lfm2", .period = 0 },
    { .architecture = "llama4", .period = 4, .window = 8192 },
    { .architecture = "mellum", .period = 4 },
    { .architecture = "olmo2", .period = 4 },
    { .architecture = "olmo3", .period = 4 },
    { .architecture = "plamo3", .period = 8 },
    { .architecture = "smallthinker", .period = 4, .first_is_full = TRUE },
  };
  static const Sliding none = { .period = 1 };

  for (guint i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (known[i].architecture, architecture))
      return &known[i];

  return &none;
}

static void
read_window (Keys *keys, SpwShape *shape)
{
  static const char key[] = "attention.sliding_window_pattern";
  const Sliding *usual = find_sliding (keys->architecture);
  gboolean is_array = spw_gguf_is_array (keys->file, qualify (keys, key));
  gint64 period = is_array ? 1 : get (keys, key, usual->period);
  Counts pattern = { 0 };

  if (is_array)
    get_each (keys, key, pattern);

  shape->window = shape->is_encoder ? 0 : get (keys, "attention.sliding_window", usual->window);
  for (gint64 i = 0; i < shape->n_layers && shape->window > 0; i++)
    shape->layers[i].slides =
        pattern[i] != 0 || period == 0 || (i + !usual->first_is_full) % period != 0;
}

static gboolean
has_own_cache (const char *architecture)
{
  static const char *const names[] = { "deepseek32", "deepseek4",      "deepseek41", "dots3note",
                                       "glm-dsa",    "glm5-next",      "hy_v4",      "kimi-linear",
                                       "minimax-m3", "mistral-large4", "qwen4exp",   "t5",
                                       NULL };

  return g_strv_contains (names, architecture) || strstr (architecture, "rwkv") != NULL;
}

static void
read_attention (Keys *keys, SpwShape *shape)
{
  gboolean is_latent = get (keys, "attention.key_length_mla", 0) > 0 ||
                       g_str_equal (keys->architecture, "glm4moelite");
  gint64 latent = get (keys, "attention.kv_lora_rank", 0) + get (keys, "rope.dimension_count", 0);
  gint64 n_main = shape->n_layers - shape->n_predict_layers;
  gint64 first_shared = n_main - get (keys, "attention.shared_kv_layers", 0);
  gint64 n_loops = MAX (get (keys, "num_loops", 1), 1); /* each pass has a cache of its own */
  gint64 k_lengths[2], v_lengths[2];                    /* of a full and of a sliding layer */
  Counts heads = { 0 };

  shape->max_heads = get_each (keys, "attention.head_count", heads);
  get_each (keys, "attention.head_count_kv", heads);
  k_lengths[0] = get (keys, "attention.key_length", shape->width / MAX (shape->max_heads, 1));
  v_lengths[0] = get (keys, "attention.value_length", shape->width / MAX (shape->max_heads, 1));
  k_lengths[1] = get (keys, "attention.key_length_swa", k_lengths[0]);
  v_lengths[1] = get (keys, "attention.value_length_swa", v_lengths[0]);

  for (gint64 i = 0; i < shape->n_layers; i++)
    {
      SpwLayer *layer = &shape->layers[i];
      gint64 n_heads = spw_shape_multiply (heads[i], n_loops);
      gint64 v_elements = is_latent ? 0 : spw_shape_multiply (n_heads, v_lengths[layer->slides]);

      shape->max_v_elements = MAX (shape->max_v_elements, v_elements);
      if ((i >= first_shared && i < n_main) || heads[i] == 0 || shape->is_encoder)
        continue;

      layer->k_elements =
          is_latent ? latent : spw_shape_multiply (n_heads, k_lengths[layer->slides]);
      layer->v_elements = v_elements;
    }
}

static gint64
read_state (Keys *keys)
{
  gint64 inner = get (keys, "ssm.inner_size", 0), state = get (keys, "ssm.state_size", 0);
  gint64 channels = inner + 2 * spw_shape_multiply (get (keys, "ssm.group_count", 0), state);
  gint64 kernel = get (keys, "ssm.conv_kernel", 0);

  return spw_shape_multiply (4, spw_shape_multiply (MAX (kernel - 1, 0), channels) +
                                    spw_shape_multiply (state, inner));
}

static gint64
read_busiest (Keys *keys, gint64 width)
{
  Counts dense = { 0 }, used = { 0 }, experts = { 0 };
  gint64 max_dense = get_each (keys, "feed_forward_length", dense);
  gint64 max_expert = get_each (keys, "expert_feed_forward_length", experts);

  return MAX (3 * max_dense,
              spw_shape_multiply (get_each (keys, "expert_used_count", used),
                                  3 * (max_expert > 0 ? max_expert : max_dense) + width));
}

static SpwShape *
read_keys (SpwGguf *file)
{
  g_autofree char *architecture = spw_gguf_get_text (file, "general.architecture");
  g_autoptr (SpwShape) bare = spw_shape_new (architecture != NULL ? architecture : "", 0);
  Keys keys = { file, bare->architecture };
  SpwShape *shape;

  if (spw_shape_is_projector (bare))
    return g_steal_pointer (&bare);

  keys.n_layers = get (&keys, "block_count", 0);
  if (keys.n_layers == 0)
    spw_stream_fail (file->stream, _ ("it holds no language model"));
  if (keys.n_layers > SPW_MAX_LAYERS)
    spw_stream_fail_absurd (file->stream);
  if (file->stream->failure != NULL)
    return g_steal_pointer (&bare);

  shape = spw_shape_new (keys.architecture, keys.n_layers);
  shape->is_encoder =
      strstr (keys.architecture, "bert") != NULL || get (&keys, "attention.causal", 1) == 0;
  shape->file_type = spw_gguf_get_count (file, "general.file_type", -1) + 1;
  shape->pools = get (&keys, "pooling_type", 0) > 0;
  shape->has_own_cache = has_own_cache (keys.architecture);
  shape->n_predict_layers = MIN (get (&keys, "nextn_predict_layers", 0), keys.n_layers);
  shape->context_length = get (&keys, "context_length", 0);
  shape->width = get (&keys, "embedding_length", 0);
  shape->per_layer_input = get (&keys, "embedding_length_per_layer_input", 0);
  shape->busiest = read_busiest (&keys, shape->width);
  shape->state = read_state (&keys);
  read_window (&keys, shape);
  read_attention (&keys, shape);
  return shape;
}

/* @name is what follows "blk.N" in the tensor's. */
static void
add_to_layer (SpwShape *shape, SpwLayer *layer, const char *name, gint64 size)
{
  static const char *const experts[] = { ".ffn_up_exps",     ".ffn_down_exps",
                                         ".ffn_gate_exps",   ".ffn_gate_up_exps",
                                         ".ffn_up_chexps",   ".ffn_down_chexps",
                                         ".ffn_gate_chexps", ".ffn_gate_up_chexps" };
  gint64 *sum = &layer->weights, *largest = &layer->largest;

  for (guint i = 0; i < G_N_ELEMENTS (experts); i++)
    if (strstr (name, experts[i]) != NULL)
      {
        sum = &layer->experts;
        largest = &layer->largest_expert;
      }

  *sum = spw_size_add (*sum, size);
  *largest = MAX (*largest, size);
  layer->is_recurrent |= g_str_has_prefix (name, ".ssm_");
  if (layer->is_recurrent && !g_str_equal (shape->architecture, "falcon-h1"))
    layer->k_elements = layer->v_elements = 0;
}

/* Whether the part of @name before its first dot is among @words. */
static gboolean
begins_with (const char *name, const char *const *words)
{
  g_autofree char *first = g_strndup (name, strcspn (name, "."));

  return g_strv_contains (words, first);
}

static void
add_outside_layers (SpwShapeBuilder *self, const SpwTensor *tensor)
{
  static const char *const on_host[] = { "token_embd", "per_layer_token_embd", "position_embd",
                                         "token_types", NULL };
  static const char *const input[] = { "per_layer_model_proj", "per_layer_proj_norm",
                                       "token_embd_norm", NULL };
  static const char *const projector[] = { "v", "a", "mm", NULL };
  SpwShape *shape = self->shape;

  if (begins_with (tensor->name, input))
    shape->input = spw_size_add (shape->input, tensor->size);
  else if (!begins_with (tensor->name, on_host))
    shape->output = spw_size_add (shape->output, tensor->size);

  shape->has_projector |= begins_with (tensor->name, projector);
  self->has_output |= g_str_equal (tensor->name, "output.weight");
  if (g_str_equal (tensor->name, "token_embd.weight"))
    {
      self->embedding = tensor->size;
      shape->vocabulary = tensor->n_rows;
    }
}

/* Returns the size of @tensor, or 0 if an override moves it. An adapter's goes where the model's
 * does. */
static gint64
apply_overrides (SpwShapeBuilder *self, const SpwTensor *tensor)
{
  const char *suffix = strstr (tensor->name, ".lora_");
  g_autofree char *base = suffix != NULL ? g_strndup (tensor->name, suffix - tensor->name) : NULL;
  int device = spw_overrides_find (self->overrides, base != NULL ? base : tensor->name);
  gint64 size = MIN (tensor->size, SPW_SIZE_MAX);
  SpwShape *shape = self->shape;

  if (device >= 0)
    shape->overridden[device] = spw_size_add (shape->overridden[device], size);
  if (device == SPW_ON_HOST && g_str_has_prefix (tensor->name, "blk."))
    shape->largest_overridden = MAX (shape->largest_overridden, size);

  return device == SPW_NOT_OVERRIDDEN ? size : 0;
}

void
spw_shape_builder_add (SpwShapeBuilder *self, SpwGguf *part)
{
  if (self->shape == NULL)
    self->shape = read_keys (part);

  for (guint i = 0; i < part->tensors->len && part->stream->failure == NULL; i++)
    {
      SpwTensor tensor = g_array_index (part->tensors, SpwTensor, i);
      char *rest = NULL;
      guint64 index = 0;

      tensor.size = apply_overrides (self, &tensor);
      if (g_str_has_prefix (tensor.name, "blk.") && !spw_shape_is_projector (self->shape))
        index = g_ascii_strtoull (tensor.name + strlen ("blk."), &rest, 10);

      if (rest == NULL)
        add_outside_layers (self, &tensor);
      else if (index < (guint64) self->shape->n_layers)
        add_to_layer (self->shape, &self->shape->layers[index], rest, tensor.size);
      else
        spw_stream_fail (part->stream, _ ("it is damaged, since it has more layers than it says"));
    }
}

/* A model without an output matrix gets a second copy of its embeddings in its place. */
SpwShape *
spw_shape_builder_finish (SpwShapeBuilder *self)
{
  if (!self->has_output && strstr (self->shape->architecture, "bert") == NULL)
    self->shape->output = spw_size_add (self->shape->output, self->embedding);

  return g_steal_pointer (&self->shape);
}

void
spw_shape_builder_clear (SpwShapeBuilder *self)
{
  g_clear_pointer (&self->shape, spw_shape_free);
}
