/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ollama. /api/ps lists what is loaded; /api/tags and /v1/models only what is installed. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

/* A model that is kept for ever expires in some centuries. */
#define NEVER_US (G_TIME_SPAN_DAY * 365 * 10)

static gboolean
claims (const SpwServerProcess *process)
{
  return g_str_has_prefix (process->identity->name, "ollama") &&
         (spw_server_process_has_command (process, "serve") ||
          spw_server_process_has_command (process, "start"));
}

static gint64
parse_expiry (const char *text)
{
  g_autoptr (GDateTime) time = text != NULL ? g_date_time_new_from_iso8601 (text, NULL) : NULL;
  gint64 time_us = time != NULL ? g_date_time_to_unix (time) * G_USEC_PER_SEC +
                                      g_date_time_get_microsecond (time)
                                : SPW_UNKNOWN;

  return time_us > 0 && time_us < g_get_real_time () + NEVER_US ? time_us : SPW_UNKNOWN;
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  JsonNode *list = spw_json_get_member (reply->json, "models");

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      JsonNode *entry = spw_json_get_element (list, i);
      SpwServedModel *model = spw_served_models_add (models, spw_json_peek_text (entry, "name"));

      if (model == NULL)
        continue;

      model->size = spw_json_read_count (spw_json_get_member (entry, "size"));
      model->vram = spw_json_read_count (spw_json_get_member (entry, "size_vram"));
      model->context = spw_json_read_count (spw_json_get_member (entry, "context_length"));
      model->expires_us = parse_expiry (spw_json_peek_text (entry, "expires_at"));
      model->digest = g_strdup (spw_json_peek_text (entry, "digest"));
      model->can_unload = TRUE;
    }

  return spw_json_is_list (list);
}

/* A runner is started with the path of a blob, which only /api/show ties to a name. */
static SpwRequest *
ask_recipe (SpwServedModel *model, const GPtrArray *before)
{
  const SpwServedModel *known = spw_served_models_find (before, model->name);

  if (known == NULL || known->file == NULL || g_strcmp0 (known->digest, model->digest) != 0)
    return spw_request_new_post ("/api/show", "model", model->name, NULL);

  model->file = g_strdup (known->file);
  model->on_cpu_is_asked = known->on_cpu_is_asked;
  return NULL;
}

/* An empty path remembers that the server will not tell. */
static void
parse_recipe (const SpwReply *reply, SpwServedModel *model)
{
  const char *recipe = spw_json_peek_text (reply->json, "modelfile");
  g_autofree char *lines = g_strconcat ("\n", recipe, NULL);
  const char *line = strstr (lines, "\nFROM ");
  const char *path = line != NULL ? line + strlen ("\nFROM ") : "";

  model->file = g_strstrip (g_strndup (path, strcspn (path, "\n")));

  /* A negative number of layers leaves the choice to the server. */
  model->on_cpu_is_asked =
      g_regex_match_simple ("\\nPARAMETER num_gpu +[0-9]", lines, G_REGEX_RAW, 0);
}

/* Without keep_alive, the same request loads the model. */
static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  return spw_request_new_post ("/api/generate", "model", model->name, "keep_alive");
}

const SpwServerKind spw_ollama_kind = {
  .id = "ollama",
  .process_names = { "ollama" },
  .default_ports = { 11434 },
  .claims = claims,
  .list_path = "/api/ps",
  .parse_list = parse_list,
  .follow_ups = { { ask_recipe, parse_recipe } },
  .ask_unload = ask_unload,
};
