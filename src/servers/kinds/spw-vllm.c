/* SPDX-License-Identifier: GPL-3.0-or-later */

/* vLLM. It serves one model for as long as it runs, and its workers hold the memory. */

#include "servers/spw-server-kind.h"
#include "util/spw-json-values.h"

/* Nix runs the script under the second name. */
static gboolean
is_script (const char *path)
{
  return g_str_has_suffix (path, "vllm") || g_str_has_suffix (path, ".vllm-wrapped");
}

static gboolean
claims (const SpwServerProcess *process)
{
  for (guint i = 0; process->arguments[i] != NULL; i++)
    if (g_str_has_prefix (process->arguments[i], "vllm.entrypoints.") ||
        (is_script (process->arguments[i]) && g_strcmp0 (process->arguments[i + 1], "serve") == 0))
      return i <= 3 && !g_str_equal (process->identity->name, "sudo");

  return FALSE;
}

/* The other entries are further names of the model, and adapters on it. */
static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  JsonNode *list = spw_json_get_member (reply->json, "data");
  SpwServedModel *model =
      spw_served_models_add (models, spw_json_peek_text (spw_json_get_element (list, 0), "id"));
  const char *owner = spw_json_peek_text (spw_json_get_element (list, 0), "owned_by");

  if (model != NULL)
    model->is_in_server = TRUE;

  return spw_json_is_list (list) && (owner == NULL || g_str_equal (owner, "vllm"));
}

const SpwServerKind spw_vllm_kind = {
  .id = "vllm",
  .process_names = { "vllm" },
  .default_port = 8000,
  .claims = claims,
  .list_path = "/v1/models",
  .parse_list = parse_list,
};
