/* SPDX-License-Identifier: GPL-3.0-or-later */

/* vLLM. It serves one model for as long as it runs, and its workers hold the memory. Unloading puts
 * it to sleep, from which only POST /wake_up brings it back. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

static gboolean
claims (const SpwServerProcess *process)
{
  for (guint i = 0; i <= 3 && process->arguments[i] != NULL; i++)
    if (g_str_has_prefix (process->arguments[i], "vllm.entrypoints."))
      return !g_str_equal (process->identity->name, "sudo");

  /* Nix runs the script under the second name. */
  return spw_server_process_runs (process, "vllm", "serve") ||
         spw_server_process_runs (process, ".vllm-wrapped", "serve");
}

/* Without the option, /sleep stops the server and frees nothing. A file of options may have it. */
static gboolean
forbids_unload (const SpwServerProcess *process)
{
  const char *const *arguments = (const char *const *) process->arguments;

  return !g_strv_contains (arguments, "--enable-sleep-mode") &&
         !g_strv_contains (arguments, "--enable_sleep_mode") &&
         spw_server_process_get_option (process, "--config") == NULL;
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

/* The path is there only with VLLM_SERVER_DEV_MODE=1, as /sleep is. */
static SpwRequest *
ask_sleep (SpwServedModel *model, const GPtrArray *before)
{
  return spw_request_new_get ("/is_sleeping");
}

static void
parse_sleep (const SpwReply *reply, SpwServedModel *model)
{
  JsonNode *answer = spw_json_get_member (reply->json, "is_sleeping");

  if (spw_json_read_flag (answer))
    model->state = "sleeping";
  else
    model->can_unload = answer != NULL;
}

/* /load is shorter, but says 0 for ever unless an option has turned its counting on. */
static SpwRequest *
ask_metrics (SpwServedModel *model, const GPtrArray *before)
{
  return spw_served_model_is (model, "loaded") ? spw_request_new_get ("/metrics") : NULL;
}

/* Lines like: vllm:num_requests_running{engine="0",model_name="m"} 2.0 */
static void
parse_metrics (const SpwReply *reply, SpwServedModel *model)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("^vllm:num_requests_(?:running|waiting)(?:{.*})? ([0-9]{1,9})",
                   G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  g_regex_match (regex, reply->text != NULL ? reply->text : "", 0, &match);
  for (; g_match_info_matches (match); g_match_info_next (match, NULL))
    {
      g_autofree char *count = g_match_info_fetch (match, 1);

      model->n_requests = spw_size_add (model->n_requests, g_ascii_strtoll (count, NULL, 10));
    }
}

/* Level 1 parks the weights in RAM. Level 2 drops them, and waking does not read them again. */
static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  return spw_request_new_post_json ("/sleep?level=1", "{}");
}

const SpwServerKind spw_vllm_kind = {
  .id = "vllm",
  .process_names = { "vllm" },
  .default_ports = { 8000 },
  .claims = claims,
  .forbids_unload = forbids_unload,
  .list_path = "/v1/models",
  .parse_list = parse_list,
  .follow_ups = { { ask_sleep, parse_sleep }, { ask_metrics, parse_metrics } },
  .ask_unload = ask_unload,
  .sleeps_to_unload = TRUE,
  .stays_unloaded = TRUE,
};
