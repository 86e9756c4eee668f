/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-model-label.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-program-name.h"
#include "snapshot/commands/spw-secrets.h"
#include "snapshot/spw-model-name.h"

static const char *
get_either (const char *const *arguments, const char *option, const char *short_option)
{
  const char *value = spw_arguments_get_option (arguments, option);

  return value != NULL ? value : spw_arguments_get_option (arguments, short_option);
}

/* The model of `vllm serve MODEL`, of its module's --model, or of SGLang's --model-path. */
static const char *
find_served_model (const char *const *arguments)
{
  for (guint i = 0; arguments[i] != NULL && arguments[i + 1] != NULL; i++)
    {
      g_autofree char *program = spw_name_unwrap (spw_path_get_base (arguments[i]));

      if (g_str_has_prefix (program, "sglang"))
        return get_either (arguments, "--model-path", "--model");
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

  if (file != NULL && !is_llama && !spw_is_model_file (file))
    file = NULL;
  if (file == NULL)
    file = is_llama ? get_either (arguments, "--hf-repo", "-hf") : find_served_model (arguments);

  if (file != NULL && spw_secrets_are_in (file))
    file = NULL;
  if (alias != NULL && (strstr (alias, "://") != NULL || spw_secrets_are_in (alias)))
    alias = NULL;

  if (alias != NULL && (is_llama || file != NULL))
    return g_strndup (alias, strcspn (alias, ","));

  return file != NULL ? spw_model_name_from_path (file, facts->folder) : NULL;
}
