/* SPDX-License-Identifier: GPL-3.0-or-later */

/* llama.cpp's llama-server, as a router and with a single model. Only /models and a bare /props
 * leave its models as they are: /metrics, /slots and /props?model= wake or load them. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

/* Newer releases also come as one program, "llama", with a command for each tool. */
static gboolean
claims (const SpwServerProcess *process)
{
  return g_str_has_prefix (process->identity->name, "llama-server") ||
         (g_str_equal (process->identity->name, "llama") &&
          (spw_server_process_has_command (process, "serve") ||
           spw_server_process_has_command (process, "server")));
}

static gint64
find_port (JsonNode *arguments)
{
  for (guint i = 0; i + 1 < spw_json_count_elements (arguments); i++)
    {
      g_autofree char *option = spw_json_read_text (spw_json_get_element (arguments, i));
      g_autofree char *value = spw_json_read_text (spw_json_get_element (arguments, i + 1));
      gint64 port;

      if (g_strcmp0 (option, "--port") == 0 && value != NULL &&
          g_ascii_string_to_signed (value, 10, 1, G_MAXUINT16, &port, NULL))
        return port;
    }

  return SPW_UNKNOWN;
}

/* Whether an option keeps a part of the model off the GPU. 99 layers is how people say "all". */
static gboolean
asks_for_cpu (JsonNode *arguments)
{
  static const char *const layers[] = { "-ngl", "--gpu-layers", "--n-gpu-layers", NULL };
  static const char *const tensors[] = { "-cmoe", "--cpu-moe",         "-ncmoe", "--n-cpu-moe",
                                         "-ot",   "--override-tensor", NULL };

  for (guint i = 0; i < spw_json_count_elements (arguments); i++)
    {
      g_autofree char *option = spw_json_read_text (spw_json_get_element (arguments, i));
      g_autofree char *value = spw_json_read_text (spw_json_get_element (arguments, i + 1));

      if (option != NULL && (g_strv_contains (tensors, option) ||
                             (g_strv_contains (layers, option) && value != NULL &&
                              g_ascii_string_to_signed (value, 10, 0, 98, NULL, NULL))))
        return TRUE;
    }

  return FALSE;
}

static void
parse_model (JsonNode *entry, GPtrArray *models)
{
  static const char *const words[] = { "loading",  "loading",  "loaded", "loaded", "sleeping",
                                       "sleeping", "unloaded", "failed", NULL };
  JsonNode *status = spw_json_get_member (entry, "status");
  const char *word = spw_json_peek_text (status, "value");
  gboolean has_failed = spw_json_read_flag (spw_json_get_member (status, "failed"));
  SpwServedModel *model;

  /* The last two are files on disk: a whole download, and one that broke off. */
  if ((g_strcmp0 (word, "unloaded") == 0 && !has_failed) || g_strcmp0 (word, "downloaded") == 0 ||
      g_strcmp0 (word, "incomplete") == 0 ||
      (model = spw_served_models_add (models, spw_json_peek_text (entry, "id"))) == NULL)
    return;

  model->size =
      spw_json_read_count (spw_json_get_member (spw_json_get_member (entry, "meta"), "size"));
  model->context =
      spw_json_read_count (spw_json_get_member (spw_json_get_member (entry, "meta"), "n_ctx"));
  model->is_in_server = word == NULL;
  if (model->is_in_server)
    return;

  spw_served_model_set_state (model, word, words);
  model->can_unload = model->state != NULL && !spw_served_model_is (model, "failed");
  model->on_cpu_is_asked = asks_for_cpu (spw_json_get_member (status, "args"));
  if (model->can_unload)
    model->port = find_port (spw_json_get_member (status, "args"));
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  JsonNode *list = spw_json_get_member (reply->json, "data");
  const char *complaint =
      spw_json_peek_text (spw_json_get_member (reply->json, "error"), "message");

  /* While its one model loads, a server does not even tell the name. */
  if (reply->status == 503 && g_strcmp0 (complaint, "Loading model") == 0)
    {
      SpwServedModel *model = spw_served_models_add (models, SPW_NAMELESS_MODEL);

      model->state = "loading";
      model->is_in_server = TRUE;
      return TRUE;
    }

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    parse_model (spw_json_get_element (list, i), models);

  return spw_json_is_list (list);
}

/* A single model is listed the same while it sleeps. */
static SpwRequest *
ask_sleep (SpwServedModel *model, const GPtrArray *before)
{
  return model->is_in_server && spw_served_model_is (model, "loaded")
             ? spw_request_new_get ("/props")
             : NULL;
}

static void
parse_sleep (const SpwReply *reply, SpwServedModel *model)
{
  if (spw_json_read_flag (spw_json_get_member (reply->json, "is_sleeping")))
    model->state = "sleeping";
}

static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  return spw_request_new_post ("/models/unload", "model", model->name, NULL);
}

const SpwServerKind spw_llama_cpp_kind = {
  .id = "llama.cpp",
  .process_names = { "llama" },
  .default_ports = { 9931, 8080 },
  .claims = claims,
  .list_path = "/models",
  .parse_list = parse_list,
  .follow_ups = { { ask_sleep, parse_sleep } },
  .ask_unload = ask_unload,
};
