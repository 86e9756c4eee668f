/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-model-label.h"

#include "core/spw-text.h"
#include "probe/clients/spw-program-name.h"

#define QUANTIZATION "(i?q\\d\\w*|b?fp?\\d+|int\\d|quantized)"

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static const char *
get_either (const char *const *arguments, const char *option, const char *short_option)
{
  const char *value = spw_arguments_get_option (arguments, option);

  return value != NULL ? value : spw_arguments_get_option (arguments, short_option);
}

static gboolean
is_model_file (const char *path)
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
  return matches ("^(\\.*|" QUANTIZATION "|gguf|onnx|data|tmp|srv|opt|mnt|var|lib|app|root|"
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
static char *
name_model_file (const char *path, const char *folder)
{
  g_autoptr (GRegex) ending =
      g_regex_new ("(-\\d{5}-of-\\d{5})?\\.(gguf|ggml|safetensors|onnx|bin)$",
                   G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autofree char *stem = g_regex_replace_literal (ending, path, -1, 0, "", 0, NULL);
  gboolean is_in_folder = folder != NULL && path[0] != '/' && !g_str_has_prefix (path, "..");
  g_autofree char *whole = g_build_filename (is_in_folder ? folder : "", stem, NULL);
  g_auto (GStrv) parts = g_strsplit_set (whole, "/\\", -1);

  return strstr (path, "://") == NULL ? find_telling_part ((const char *const *) parts) : NULL;
}

/* The model of `vllm serve MODEL`, or of its module's --model. */
static const char *
find_vllm_model (const char *const *arguments)
{
  for (guint i = 0; arguments[i] != NULL && arguments[i + 1] != NULL; i++)
    {
      g_autofree char *program = spw_name_unwrap (spw_path_get_base (arguments[i]));

      if (!g_str_has_prefix (program, "vllm"))
        continue;

      if (g_str_equal (arguments[i + 1], "serve") && arguments[i + 2] != NULL &&
          arguments[i + 2][0] != '-')
        return arguments[i + 2];

      return spw_arguments_get_option (arguments, "--model");
    }

  return NULL;
}

/* Returns the model's name, or NULL. @name is the process's. Short options mean a model only to
 * llama.cpp, and a file only if it looks like one. */
char *
spw_model_label_find (const SpwLabelFacts *facts, const char *name)
{
  const char *const *arguments = facts->arguments;
  gboolean is_llama = g_str_has_prefix (name, "llama");
  const char *file = get_either (arguments, "--model", "-m");
  const char *alias = get_either (arguments, "--alias", is_llama ? "-a" : "--served-model-name");

  if (file != NULL && !is_llama && !is_model_file (file))
    file = NULL;
  if (file == NULL)
    file = is_llama ? get_either (arguments, "--hf-repo", "-hf") : find_vllm_model (arguments);

  if (alias != NULL && (is_llama || file != NULL))
    return g_strndup (alias, strcspn (alias, ","));

  return file != NULL ? name_model_file (file, facts->folder) : NULL;
}
