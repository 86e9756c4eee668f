/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-model-file.h"

#include <glib/gi18n.h>

#include "models/formats/spw-checkpoint.h"
#include "models/formats/spw-safetensors.h"

/* Returns the same path for all the files of one model: that of its first part, or of its index. */
char *
spw_model_file_get_whole (const char *path)
{
  return g_str_has_suffix (path, ".gguf") ? spw_gguf_model_get_first_part (path)
                                          : spw_safetensors_get_whole (path);
}

static SpwShape *
read_unless_gguf (const SpwStorage *storage, const char *path, gboolean *is_gguf, GError **error)
{
  g_autofree char *whole = spw_safetensors_get_whole (path);
  g_autoptr (SpwStream) stream = spw_stream_open (storage, whole);

  if (stream->code == G_IO_ERROR_IS_DIRECTORY)
    return spw_checkpoint_read_folder (storage, path, error);
  if (spw_stream_is_missing (stream) && !g_str_equal (whole, path) &&
      g_file_test (path, G_FILE_TEST_EXISTS))
    {
      spw_refuse_file (whole, _ ("this index of the shards is missing"), error);
      return NULL;
    }

  *is_gguf =
      !spw_safetensors_is_index (whole) && spw_model_format_guess (stream) == SPW_FORMAT_GGUF;
  return *is_gguf ? NULL : spw_checkpoint_read_file (stream, error);
}

/* @path is any file of a model, or its folder. On the web, a folder's ends in a slash. It blocks.
 * Fails with G_IO_ERROR_NOT_FOUND only if a file that the user has named is missing. */
SpwShape *
spw_model_file_read (const SpwStorage *storage,
                     const char *path,
                     const SpwGgufChanges *changes,
                     GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  gboolean is_gguf = g_str_has_suffix (path, ".gguf");
  SpwShape *shape = NULL;

  if (g_regex_match_simple ("(^|/)(config|model_index)\\.json$", path, G_REGEX_RAW, 0))
    return spw_checkpoint_read_folder (storage, folder, error);
  if (!is_gguf)
    shape = read_unless_gguf (storage, path, &is_gguf, error);

  return is_gguf ? spw_gguf_model_read (storage, path, changes, error) : shape;
}
