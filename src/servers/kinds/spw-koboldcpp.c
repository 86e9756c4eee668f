/* SPDX-License-Identifier: GPL-3.0-or-later */

/* KoboldCpp, which serves one model for as long as it runs. It also imitates Ollama's API and
 * llama.cpp's, with made-up sizes, so it must be asked in its own first. */

#include "servers/spw-server-kind.h"
#include "util/spw-json-values.h"

#define NAME_PREFIX "koboldcpp/"

static gboolean
claims (const SpwServerProcess *process)
{
  return g_str_has_prefix (process->identity->name, "koboldcpp");
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  const char *name = spw_json_peek_text (reply->json, "result");
  SpwServedModel *model;

  if (name == NULL || !g_str_has_prefix (name, NAME_PREFIX))
    return g_strcmp0 (name, "inactive") == 0;

  /* That is what it answers in place of the name when it wants a password. */
  name += strlen (NAME_PREFIX);
  model = spw_served_models_add (models,
                                 g_str_equal (name, "protected-model") ? SPW_NAMELESS_MODEL : name);
  if (model != NULL)
    model->is_in_server = TRUE;

  return TRUE;
}

const SpwServerKind spw_koboldcpp_kind = {
  .id = "koboldcpp",
  .process_names = { "koboldcpp" },
  .default_port = 5001,
  .claims = claims,
  .list_path = "/api/v1/model",
  .parse_list = parse_list,
};
