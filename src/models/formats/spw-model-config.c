/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-model-config.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "base/spw-reading.h"

#define MAX_CONFIG_BYTES (4 * SPW_MIB)

/* Older models have their own names for a key. */
static const char *const synonyms[][5] = {
  { "num_hidden_layers", "n_layer", "n_layers", "num_layers" },
  { "hidden_size", "n_embd", "d_model" },
  { "num_attention_heads", "n_head", "n_heads" },
  { "num_key_value_heads", "multi_query_group_num" },
  { "head_dim", "attention_head_dim", "kv_channels" },
  { "intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner" },
  { "max_position_embeddings", "n_positions", "max_seq_len", "seq_length" },
  { "sliding_window", "attention_chunk_size" },
  { "sliding_window_pattern", "_sliding_window_pattern" },
  { "mamba_num_heads", "mamba_n_heads" },
  { "mamba_head_dim", "mamba_d_head" },
  { "ssm_state_size", "mamba_d_state" },
  { "n_groups", "mamba_n_groups" },
  { "conv_kernel", "mamba_d_conv" },
  { "num_loops", "total_ut_steps" },
};

/* A file leaves out some of what is the default of its model's class. */
static const struct
{
  const char *model_type;
  const char *key;
  gint64 value;
} defaults[] = {
  { "cohere2", "sliding_window_pattern", 4 },
  { "exaone4", "sliding_window_pattern", 4 },
  { "gemma2", "sliding_window_pattern", 2 },
  { "gemma3_text", "head_dim", 256 },
  { "gemma3_text", "max_position_embeddings", 131072 },
  { "gemma3_text", "num_attention_heads", 8 },
  { "gemma3_text", "num_key_value_heads", 4 },
  { "gemma3_text", "sliding_window", 4096 },
  { "gemma3_text", "sliding_window_pattern", 6 },
  { "gemma3n_text", "sliding_window_pattern", 5 },
  { "gemma4_text", "global_head_dim", 512 },
  { "gemma4_text", "sliding_window_pattern", 6 },
  { "gpt_oss", "sliding_window_pattern", 2 },
  { "llama4_text", "sliding_window_pattern", 4 },
  { "mistral", "sliding_window", 4096 },
  { "olmo3", "sliding_window_pattern", 4 },
  { "qwen3", "head_dim", 128 },
  { "qwen3_5_moe_text", "full_attention_interval", 4 },
  { "qwen3_5_text", "full_attention_interval", 4 },
  { "qwen3_next", "full_attention_interval", 4 },
};

/* Python writes Infinity and NaN, which JSON lacks. A failure is the stream's. */
JsonNode *
spw_read_python_json (SpwStream *stream)
{
  g_autoptr (GRegex) no_number =
      g_regex_new ("(?<=[:,\\[\\s])(-?Infinity|NaN)(?=\\s*[,\\]}])", G_REGEX_RAW, 0, NULL);
  g_autofree char *text = NULL, *plain = NULL;
  g_autoptr (GError) error = NULL;
  JsonNode *root;

  if (stream->size > MAX_CONFIG_BYTES)
    spw_stream_fail (stream, _ ("it is larger than 4 MiB"));
  if (stream->failure != NULL)
    return NULL;

  text = g_malloc0 (stream->size + 1);
  for (gint64 done = 0; done < stream->size; done += (gint64) sizeof stream->buffer)
    spw_stream_read (stream, text + done,
                     MIN (stream->size - done, (gint64) sizeof stream->buffer));

  plain = g_regex_replace_literal (
      no_number, text + (g_str_has_prefix (text, "\xef\xbb\xbf") ? 3 : 0), -1, 0, "null", 0, NULL);
  root = spw_json_parse (plain, strlen (plain), &error);
  if (g_str_has_prefix (text, "\xff\xfe") || g_str_has_prefix (text, "\xfe\xff"))
    spw_stream_fail (stream, _ ("it is saved as UTF-16, and must be UTF-8"));
  if (stream->size == 0 || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
    spw_stream_fail_short (stream);
  if (spw_json_get_object (root) == NULL)
    spw_stream_fail (stream, _ ("it is damaged, since its JSON is not as expected"));

  return root;
}

/* @root is nullable. */
void
spw_model_config_init (SpwModelConfig *self, JsonNode *root)
{
  static const char *const parts[] = { "llm_config", "generator", "decoder", "text_config" };

  *self = (SpwModelConfig){ .root = root, .text = root };
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (spw_json_get_object (spw_json_get_member (root, parts[i])) != NULL)
      self->text = spw_json_get_member (root, parts[i]);

  self->model_type = spw_model_config_peek (self, "model_type");
  if (self->model_type == NULL)
    self->model_type = "";
}

/* A number, or a flag as 0 or 1. Unknown for anything else. */
static gint64
read_value (JsonNode *node)
{
  gint64 count = spw_json_read_count (node);

  if (node != NULL && json_node_get_value_type (node) == G_TYPE_BOOLEAN)
    return json_node_get_boolean (node);

  return count <= G_MAXUINT32 ? count : SPW_UNKNOWN;
}

/* Returns the number or the flag @key of the language model; 0 if it is null or not told. */
gint64
spw_model_config_get (const SpwModelConfig *self, const char *key)
{
  JsonNode *node = spw_json_get_member (self->text, key);
  gint64 value = read_value (node);

  for (guint i = 0; i < G_N_ELEMENTS (synonyms); i++)
    for (guint j = 1; g_str_equal (synonyms[i][0], key) && synonyms[i][j] != NULL; j++)
      if (!spw_is_known (value))
        value = read_value (spw_json_get_member (self->text, synonyms[i][j]));

  for (guint i = 0; !spw_is_known (value) && i < G_N_ELEMENTS (defaults); i++)
    if ((node == NULL || !JSON_NODE_HOLDS_NULL (node)) &&
        g_str_equal (defaults[i].model_type, self->model_type) &&
        g_str_equal (defaults[i].key, key))
      value = defaults[i].value;

  return MAX (value, 0);
}

/* Returns the text @key of the language model, or else of the whole model. Nullable. */
const char *
spw_model_config_peek (const SpwModelConfig *self, const char *key)
{
  const char *text = spw_json_peek_text (self->text, key);

  return text != NULL ? text : spw_json_peek_text (self->root, key);
}

/* Whether it writes token after token from one stack of layers, as an embedding model or Whisper
 * does not. */
gboolean
spw_model_config_is_language_model (const SpwModelConfig *self)
{
  g_autofree char *class = spw_json_read_text (
      spw_json_get_element (spw_json_get_member (self->root, "architectures"), 0));

  if (spw_json_read_flag (spw_json_get_member (self->root, "is_encoder_decoder")))
    return FALSE;
  if (class == NULL)
    return *self->model_type != '\0' || spw_model_config_get (self, "num_hidden_layers") > 0;

  return g_regex_match_simple ("(CausalLM|ConditionalGeneration|LMHeadModel|Chat(Model)?)$", class,
                               0, 0);
}

/* Of the type that the weights are loaded in; 0 if it is not told. */
gint64
spw_model_config_get_element_bytes (const SpwModelConfig *self)
{
  static const char *const keys[] = { "dtype", "torch_dtype" };
  JsonNode *parts[] = { self->root, self->text };

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    for (guint j = 0; j < G_N_ELEMENTS (keys); j++)
      if (spw_json_peek_text (parts[i], keys[j]) != NULL)
        return g_str_equal (spw_json_peek_text (parts[i], keys[j]), "float32") ? 4 : 2;

  return 0;
}

/* The longest context, with what the scaling of positions adds; 0 if it is not told. */
gint64
spw_model_config_get_context (const SpwModelConfig *self)
{
  JsonNode *newer = spw_json_get_member (self->text, "rope_parameters");
  JsonNode *rope = newer != NULL ? newer : spw_json_get_member (self->text, "rope_scaling");
  const char *type = spw_json_peek_text (
      rope, spw_json_get_member (rope, "rope_type") != NULL ? "rope_type" : "type");
  double factor = spw_json_read_number (spw_json_get_member (rope, "factor"));
  double original =
      spw_json_read_number (spw_json_get_member (rope, "original_max_position_embeddings"));
  gint64 context = spw_model_config_get (self, "max_position_embeddings");

  /* The others' figure has their scaling in it. */
  if (type == NULL || !(factor >= 1) || g_str_has_prefix (self->model_type, "gemma") ||
      !g_strv_contains ((const char *[]){ "yarn", "linear", "dynamic", NULL }, type))
    return context;

  if (g_str_equal (type, "yarn") && original > 0)
    return (gint64) fmin (original * factor, G_MAXUINT32);

  return (gint64) fmin ((double) context * factor, G_MAXUINT32);
}
