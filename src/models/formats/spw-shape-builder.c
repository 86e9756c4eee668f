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

static gint64
multiply (gint64 a, gint64 b)
{
  return (gint64) fmin ((double) a * (double) b, (double) SPW_SIZE_MAX);
}

/* Every so many layers see the whole context. With 1 all do, whatever the model's window. */
static gint64
get_default_period (const char *architecture)
{
  static const struct
  {
    const char *architecture;
    gint64 period;
  } periods[] = {
    { "gemma2", 2 }, { "gpt-oss", 2 }, { "gptoss", 2 },  { "cohere2", 4 },
    { "olmo2", 4 },  { "olmo3", 4 },   { "exaone4", 4 }, { "exaone-moe", 4 },
    { "afmoe", 4 },  { "gemma3n", 5 }, { "gemma3", 6 },  { "plamo3", 8 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (periods); i++)
    if (g_str_equal (periods[i].architecture, architecture))
      return periods[i].period;

  return 1;
}

static void
read_window (Keys *keys, SpwShape *shape)
{
  static const char key[] = "attention.sliding_window_pattern";
  gboolean is_array = spw_gguf_is_array (keys->file, qualify (keys, key));
  gint64 period = is_array ? 1 : get (keys, key, get_default_period (keys->architecture));
  Counts pattern = { 0 };

  if (is_array)
    get_each (keys, key, pattern);

  shape->window = shape->is_encoder ? 0 : get (keys, "attention.sliding_window", 0);
  for (gint64 i = 0; i < shape->n_layers && shape->window > 0; i++)
    shape->layers[i].slides = pattern[i] != 0 || period == 0 || (i + 1) % period != 0;
}

static void
read_attention (Keys *keys, SpwShape *shape)
{
  gboolean is_latent = get (keys, "attention.key_length_mla", 0) > 0 ||
                       g_str_equal (keys->architecture, "glm4moelite");
  gint64 latent = get (keys, "attention.kv_lora_rank", 0) + get (keys, "rope.dimension_count", 0);
  gint64 n_cached = shape->n_layers - get (keys, "attention.shared_kv_layers", 0) -
                    get (keys, "nextn_predict_layers", 0);
  gint64 k_lengths[2], v_lengths[2]; /* of a full and of a sliding layer */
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
      gint64 v_elements = is_latent ? 0 : multiply (heads[i], v_lengths[layer->slides]);

      shape->max_v_elements = MAX (shape->max_v_elements, v_elements);
      if (i >= n_cached || heads[i] == 0 || shape->is_encoder)
        continue;

      layer->k_elements = is_latent ? latent : multiply (heads[i], k_lengths[layer->slides]);
      layer->v_elements = v_elements;
    }
}

static gint64
read_state (Keys *keys)
{
  gint64 inner = get (keys, "ssm.inner_size", 0), state = get (keys, "ssm.state_size", 0);
  gint64 channels = inner + 2 * multiply (get (keys, "ssm.group_count", 0), state);
  gint64 kernel = get (keys, "ssm.conv_kernel", 0);

  return multiply (4, multiply (MAX (kernel - 1, 0), channels) + multiply (state, inner));
}

static gint64
read_busiest (Keys *keys, gint64 width)
{
  Counts dense = { 0 }, used = { 0 }, experts = { 0 };
  gint64 max_dense = get_each (keys, "feed_forward_length", dense);
  gint64 max_expert = get_each (keys, "expert_feed_forward_length", experts);

  return MAX (3 * max_dense, multiply (get_each (keys, "expert_used_count", used),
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
    spw_gguf_stream_fail (&file->stream, _ ("it holds no language model"));
  if (keys.n_layers > SPW_MAX_LAYERS)
    spw_gguf_stream_fail_absurd (&file->stream);
  if (file->stream.failure != NULL)
    return g_steal_pointer (&bare);

  shape = spw_shape_new (keys.architecture, keys.n_layers);
  shape->is_encoder =
      strstr (keys.architecture, "bert") != NULL || get (&keys, "attention.causal", 1) == 0;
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
      self->embedding = MIN (tensor->size, SPW_SIZE_MAX);
      shape->vocabulary = tensor->n_rows;
    }
}

void
spw_shape_builder_add (SpwShapeBuilder *self, SpwGguf *part)
{
  if (self->shape == NULL)
    self->shape = read_keys (part);

  for (guint i = 0; i < part->tensors->len && part->stream.failure == NULL; i++)
    {
      const SpwTensor *tensor = &g_array_index (part->tensors, SpwTensor, i);
      char *rest = NULL;
      guint64 index = 0;

      if (g_str_has_prefix (tensor->name, "blk.") && !spw_shape_is_projector (self->shape))
        index = g_ascii_strtoull (tensor->name + strlen ("blk."), &rest, 10);

      if (rest == NULL)
        add_outside_layers (self, tensor);
      else if (index < (guint64) self->shape->n_layers)
        add_to_layer (self->shape, &self->shape->layers[index], rest, tensor->size);
      else
        spw_gguf_stream_fail (&part->stream,
                              _ ("it is damaged, since it has more layers than it says"));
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
