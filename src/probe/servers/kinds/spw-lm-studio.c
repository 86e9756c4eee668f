/* SPDX-License-Identifier: GPL-3.0-or-later */

/* LM Studio, and its daemon llmster. A model can be loaded several times, each under an id. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

static gboolean
claims (const SpwServerProcess *process)
{
  for (const char *const *name = spw_lm_studio_kind.process_names; *name != NULL; name++)
    if (g_ascii_strncasecmp (process->identity->name, *name, strlen (*name)) == 0)
      return TRUE;

  return FALSE;
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  JsonNode *list = spw_json_get_member (reply->json, "models");

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      JsonNode *entry = spw_json_get_element (list, i);
      JsonNode *instances = spw_json_get_member (entry, "loaded_instances");

      if (!spw_json_is_list (instances))
        return FALSE;

      for (guint j = 0; j < spw_json_count_elements (instances); j++)
        {
          SpwServedModel *model = spw_served_models_add (
              models, spw_json_peek_text (spw_json_get_element (instances, j), "id"));

          if (model == NULL)
            continue;

          model->size = spw_json_read_count (spw_json_get_member (entry, "size_bytes"));
          model->can_unload = TRUE;
        }
    }

  return spw_json_is_list (list);
}

static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  return spw_request_new_post ("/api/v1/models/unload", "instance_id", model->name, NULL);
}

/* Before 0.4, every model that is installed is listed with a state, and none can be unloaded. */
static gboolean
parse_old_list (const SpwReply *reply, GPtrArray *models)
{
  static const char *const words[] = { "loaded", "loaded", "loading", "loading", NULL };
  JsonNode *list = spw_json_get_member (reply->json, "data");

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      JsonNode *entry = spw_json_get_element (list, i);
      const char *state = spw_json_peek_text (entry, "state");
      SpwServedModel *model;

      if (state == NULL)
        return FALSE;
      if (g_str_equal (state, "not-loaded"))
        continue;

      model = spw_served_models_add (models, spw_json_peek_text (entry, "id"));
      if (model != NULL)
        spw_served_model_set_state (model, state, words);
    }

  return spw_json_is_list (list);
}

static const SpwServerKind old_kind = {
  .id = "lm-studio",
  .list_path = "/api/v0/models",
  .parse_list = parse_old_list,
};

const SpwServerKind spw_lm_studio_kind = {
  .id = "lm-studio",
  .process_names = { "lm-studio", "LM Studio", "llmster" },
  .default_ports = { 1234 },
  .listens_from_child = TRUE,
  .claims = claims,
  .list_path = "/api/v1/models",
  .parse_list = parse_list,
  .ask_unload = ask_unload,
  .older = &old_kind,
};
