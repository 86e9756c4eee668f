/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-safetensors.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "models/formats/spw-json-scanner.h"
#include "models/formats/spw-model-format.h"

/* The format's own limit, which is used for an index too. */
#define MAX_JSON_BYTES 100000000
#define MAX_SHARDS 1024

gboolean
spw_safetensors_is_index (const char *path)
{
  const char *ending = g_strrstr (path, SPW_SAFETENSORS_SUFFIX ".index.");

  return ending != NULL && strchr (ending, '/') == NULL && g_str_has_suffix (path, ".json");
}

/* Returns the path of the index if @path is a shard's, and else @path. */
char *
spw_safetensors_get_whole (const char *path)
{
  g_autoptr (GRegex) ending = NULL;

  if (!g_str_has_suffix (path, SPW_SAFETENSORS_SUFFIX))
    return g_strdup (path);

  ending = g_regex_new ("(\\.safetensors)?-\\d+-of-\\d+\\.safetensors$", G_REGEX_RAW, 0, NULL);
  return g_regex_replace_literal (ending, path, -1, 0, SPW_SAFETENSORS_SUFFIX ".index.json", 0,
                                  NULL);
}

/* Whether a path from a file stays in that file's folder. Links are followed only afterwards, since
 * a cache is made of them. */
gboolean
spw_is_inner_path (const char *path)
{
  g_auto (GStrv) names = g_strsplit (path, "/", -1);

  return *path != '\0' && *path != '/' && !g_strv_contains ((const char *const *) names, "..");
}

/* Gives @pair the first two numbers of a list. Returns how many it has. */
static gint64
read_pair (SpwJsonScanner *scanner, gint64 pair[2])
{
  gint64 length = 0;

  spw_json_scanner_enter (scanner, '[');
  for (; spw_json_scanner_next_element (scanner); length++)
    {
      gint64 count = spw_json_scanner_read_count (scanner);

      if (length < 2)
        pair[length] = count;
    }

  return length;
}

/* Returns where its data ends. */
static gint64
read_tensor (SpwJsonScanner *scanner, SpwSafetensor *tensor)
{
  gint64 offsets[2] = { 0 }, n_offsets = 0;
  char key[16];

  *tensor->type = '\0';
  tensor->dimensions[0] = tensor->dimensions[1] = 0;
  spw_json_scanner_enter (scanner, '{');
  while (spw_json_scanner_next_member (scanner, key, sizeof key))
    if (g_str_equal (key, "dtype"))
      spw_json_scanner_read_text (scanner, tensor->type, sizeof tensor->type);
    else if (g_str_equal (key, "shape"))
      read_pair (scanner, tensor->dimensions);
    else if (g_str_equal (key, "data_offsets"))
      n_offsets = read_pair (scanner, offsets);
    else
      spw_json_scanner_skip_value (scanner);

  if (n_offsets != 2 || offsets[1] < offsets[0])
    spw_stream_fail_absurd (scanner->stream);

  tensor->size = MAX (offsets[1] - offsets[0], 0);
  return offsets[1];
}

static void
read_file (SpwStream *stream, SpwSafetensorFunc func, gpointer user_data)
{
  SpwJsonScanner scanner = { stream };
  SpwSafetensor tensor;
  gint64 sum = 0, end = 0;
  guint64 length;

  spw_model_format_expect (stream, SPW_FORMAT_SAFETENSORS);
  length = spw_stream_read_unsigned (stream, 8);
  if (length > MAX_JSON_BYTES)
    spw_stream_fail_absurd (stream);

  scanner.end = 8 + (gint64) MIN (length, MAX_JSON_BYTES);
  if (scanner.end > stream->size)
    spw_stream_fail_short (stream);

  spw_json_scanner_enter (&scanner, '{');
  while (spw_json_scanner_next_member (&scanner, tensor.name, sizeof tensor.name))
    if (g_str_equal (tensor.name, "__metadata__"))
      spw_json_scanner_skip_value (&scanner);
    else
      {
        gint64 own_end = read_tensor (&scanner, &tensor);

        end = MAX (end, own_end);
        sum = spw_size_add (sum, tensor.size);
        func (&tensor, user_data);
      }

  if (scanner.end + end > stream->size)
    spw_stream_fail_short (stream);
  if (sum != end || scanner.end + end != stream->size)
    spw_stream_fail (stream, _ ("it is damaged, since its tensors do not cover its data exactly"));
}

/* Adds the names of the shards to @shards. */
static void
read_weight_map (SpwJsonScanner *scanner, GPtrArray *shards)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  char tensor[1], name[1024];

  spw_json_scanner_enter (scanner, '{');
  while (spw_json_scanner_next_member (scanner, tensor, sizeof tensor))
    {
      spw_json_scanner_read_text (scanner, name, sizeof name);
      if (g_hash_table_contains (seen, name))
        continue;

      if (!spw_is_inner_path (name))
        /* Translators: %s is a path */
        spw_stream_fail (scanner->stream, _ ("it names “%s”, which is outside its folder"), name);
      if (shards->len == MAX_SHARDS)
        spw_stream_fail_absurd (scanner->stream);

      g_ptr_array_add (shards, g_strdup (name));
      g_hash_table_add (seen, shards->pdata[shards->len - 1]);
    }
}

static GPtrArray *
read_index (SpwStream *stream)
{
  GPtrArray *shards = g_ptr_array_new_with_free_func (g_free);
  SpwJsonScanner scanner = { stream, stream->size };
  char key[16];

  if (stream->size > MAX_JSON_BYTES)
    spw_stream_fail_absurd (stream);

  spw_json_scanner_enter (&scanner, '{');
  while (spw_json_scanner_next_member (&scanner, key, sizeof key))
    if (g_str_equal (key, "weight_map") && shards->len == 0)
      read_weight_map (&scanner, shards);
    else
      spw_json_scanner_skip_value (&scanner);

  if (shards->len == 0)
    spw_stream_fail (stream, _ ("it names no weights"));

  return shards;
}

static gboolean
read_shards (SpwStream *index, SpwSafetensorFunc func, gpointer user_data, GError **error)
{
  g_autoptr (GPtrArray) shards = read_index (index);
  g_autofree char *folder = g_path_get_dirname (index->path);

  for (guint i = 0; index->failure == NULL && i < shards->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, shards->pdata[i], NULL);
      g_autoptr (SpwStream) shard = spw_stream_open (index->storage, path);

      if (spw_stream_is_missing (shard))
        return spw_refuse_file (
            path, _ ("this shard is missing, like one that is not downloaded yet"), error);

      read_file (shard, func, user_data);
      if (!spw_stream_check (shard, error))
        return FALSE;
    }

  return spw_stream_check (index, error);
}

/* Calls @func for each tensor of @stream, which is a file of tensors or an index. */
gboolean
spw_safetensors_read (SpwStream *stream, SpwSafetensorFunc func, gpointer user_data, GError **error)
{
  if (spw_safetensors_is_index (stream->path))
    return read_shards (stream, func, user_data, error);

  read_file (stream, func, user_data);
  return spw_stream_check (stream, error);
}
