/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-model-name.h"

#define QUANTIZATION "((ud-)?i?q\\d\\w*|b?fp?\\d+|int\\d|quantized)"

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
spw_is_model_file (const char *path)
{
  return matches ("\\.(gguf|ggml|safetensors|onnx)$", path);
}

static gboolean
is_hash (const char *name)
{
  return matches ("^(sha256[-:].*|[0-9a-f]{32,})$", name);
}

/* Whether a file or folder could be called so whatever model it holds. */
static gboolean
is_generic (const char *name)
{
  return matches ("^(\\.*|v?\\d{1,3}|" QUANTIZATION
                  "|gguf|onnx|data|tmp|srv|opt|mnt|var|lib|app|root|"
                  "(ggml-|(diffusion_)?pytorch_)?(models?|weights|consolidated)"
                  "([-_.]" QUANTIZATION ")?)$",
                  name);
}

/* The repository, for a path in a Hugging Face cache: …/models--ORG--NAME/snapshots/HASH/… */
static char *
find_repository (const char *const *parts)
{
  for (guint i = 0; parts[i] != NULL; i++)
    if (g_str_has_prefix (parts[i], "models--"))
      return g_strdup (g_strrstr (parts[i], "--") + strlen ("--"));

  return NULL;
}

/* The last part of a path that tells one model from another, or NULL. Above a hash come only a
 * store's own folders, and a home folder is a user's name. */
static char *
find_telling_part (const char *const *parts)
{
  for (guint i = g_strv_length ((GStrv) parts); i > 0; i--)
    {
      if (is_hash (parts[i - 1]))
        return find_repository (parts);
      if (i > 1 && g_str_equal (parts[i - 2], "home") && parts[i] != NULL)
        return NULL;
      if (!is_generic (parts[i - 1]))
        return g_strdup (parts[i - 1]);
    }

  return NULL;
}

/* "qwen3-14b" for /models/qwen3-14b-00001-of-00002.gguf and for /models/qwen3-14b/model.gguf. NULL
 * where the path does not tell, and for a URL, which can hold a secret. @folder is nullable. */
char *
spw_model_name_from_path (const char *path, const char *folder)
{
  g_autoptr (GRegex) ending =
      g_regex_new ("(-\\d{5}-of-\\d{5})?\\.(gguf|ggml|safetensors|onnx|bin|file|pth?)$",
                   G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autofree char *stem = g_regex_replace_literal (ending, path, -1, 0, "", 0, NULL);
  gboolean is_in_folder = folder != NULL && path[0] != '/' && !g_str_has_prefix (path, "..");
  g_autofree char *whole = g_build_filename (is_in_folder ? folder : "", stem, NULL);
  g_auto (GStrv) parts = g_strsplit_set (whole, "/\\", -1);

  return strstr (path, "://") == NULL ? find_telling_part ((const char *const *) parts) : NULL;
}
