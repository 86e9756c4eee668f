/* SPDX-License-Identifier: GPL-3.0-or-later */

/* llama-swap, a proxy that starts other servers. /upstream and /props would start one. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-config.h"
#include "probe/servers/spw-server-kind.h"

static gboolean
claims (const SpwServerProcess *process)
{
  return g_str_has_prefix (process->identity->name, "llama-swap");
}

/* A path that loses the name would unload every model. */
static gboolean
can_be_in_path (const char *name)
{
  g_auto (GStrv) parts = g_strsplit (name, "/", -1);

  for (guint i = 0; parts[i] != NULL; i++)
    if (parts[i][strspn (parts[i], ". ")] == '\0')
      return FALSE;

  return TRUE;
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  static const char *const words[] = { "starting", "loading", "ready", "loaded", NULL };
  JsonNode *list = spw_json_get_member (reply->json, "running");

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      JsonNode *entry = spw_json_get_element (list, i);
      const char *word = spw_json_peek_text (entry, "state");
      const char *proxy = spw_json_peek_text (entry, "proxy");
      SpwServedModel *model;

      if (g_strcmp0 (word, "stopped") == 0 || g_strcmp0 (word, "shutdown") == 0 ||
          (model = spw_served_models_add (models, spw_json_peek_text (entry, "model"))) == NULL)
        continue;

      spw_served_model_set_state (model, word, words);
      model->port = proxy != NULL ? spw_server_url_get_local_port (proxy) : SPW_UNKNOWN;
      model->can_unload = can_be_in_path (model->name);
    }

  return spw_json_is_list (list);
}

static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  g_autofree char *name = g_uri_escape_string (model->name, "/", FALSE);
  g_autofree char *path = g_strconcat ("/api/models/unload/", name, NULL);

  return spw_request_new_post (path, NULL, NULL, NULL);
}

const SpwServerKind spw_llama_swap_kind = {
  .id = "llama-swap",
  .process_names = { "llama-swap" },
  .default_ports = { 8080 },
  .claims = claims,
  .list_path = "/running",
  .parse_list = parse_list,
  .ask_unload = ask_unload,
};
