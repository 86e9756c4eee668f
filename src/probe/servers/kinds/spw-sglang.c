/* SPDX-License-Identifier: GPL-3.0-or-later */

/* SGLang. It serves one model for as long as it runs, and its schedulers hold the memory.
 *
 * It is never asked to unload: /release_memory_occupation crashes a scheduler that has a request.
 * Nor is it asked for /health, which generates a token. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

static gboolean
claims (const SpwServerProcess *process)
{
  return g_strcmp0 (spw_server_process_get_option (process, "-m"), "sglang.launch_server") == 0
             ? g_str_has_prefix (process->identity->name, "python")
             : spw_server_process_runs (process, "sglang", "serve");
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  JsonNode *first = spw_json_get_element (spw_json_get_member (reply->json, "data"), 0);
  SpwServedModel *model;

  if (g_strcmp0 (spw_json_peek_text (first, "owned_by"), "sglang") != 0)
    return FALSE;

  model = spw_served_models_add (models, spw_json_peek_text (first, "id"));
  if (model != NULL)
    {
      model->is_in_server = TRUE;
      model->context = spw_json_read_count (spw_json_get_member (first, "max_model_len"));
    }

  return TRUE;
}

/* Adds the count @key of each data-parallel rank in @ranks. */
static void
add_requests (SpwServedModel *model, JsonNode *ranks, const char *key)
{
  for (guint i = 0; i < spw_json_count_elements (ranks); i++)
    model->n_requests = spw_size_add (
        model->n_requests,
        spw_json_read_count (spw_json_get_member (spw_json_get_element (ranks, i), key)));
}

static SpwRequest *
ask_loads (SpwServedModel *model, const GPtrArray *before)
{
  return spw_request_new_get ("/v1/loads?include=core");
}

static void
parse_loads (const SpwReply *reply, SpwServedModel *model)
{
  add_requests (model, spw_json_get_member (reply->json, "loads"), "num_running_reqs");
  add_requests (model, spw_json_get_member (reply->json, "loads"), "num_waiting_reqs");
}

/* Older releases have only this. */
static SpwRequest *
ask_old_loads (SpwServedModel *model, const GPtrArray *before)
{
  return spw_is_known (model->n_requests) ? NULL : spw_request_new_get ("/get_load");
}

static void
parse_old_loads (const SpwReply *reply, SpwServedModel *model)
{
  add_requests (model, reply->json, "num_reqs");
}

const SpwServerKind spw_sglang_kind = {
  .id = "sglang",
  .process_names = { "sglang" },
  .default_ports = { 30000 },
  .claims = claims,
  .list_path = "/v1/models",
  .parse_list = parse_list,
  .follow_ups = { { ask_loads, parse_loads }, { ask_old_loads, parse_old_loads } },
};
