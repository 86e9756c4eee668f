/* SPDX-License-Identifier: GPL-3.0-or-later */

/* KoboldCpp, which serves one model, and can unload it in admin mode, by ending the process that
 * serves it. It also imitates Ollama's API and llama.cpp's, with made-up sizes, so it must be asked
 * in its own first. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

#define NAME_PREFIX "koboldcpp/"
#define UNLOAD_CHOICE "unload_model"

static gboolean
claims (const SpwServerProcess *process)
{
  return g_str_has_prefix (process->identity->name, "koboldcpp") ||
         spw_server_process_runs (process, "koboldcpp.py", NULL);
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  const char *name = spw_json_peek_text (reply->json, "result");
  SpwServedModel *model;
  gboolean is_hidden;

  if (name == NULL || !g_str_has_prefix (name, NAME_PREFIX))
    return g_strcmp0 (name, "inactive") == 0;

  /* That is what it answers when it wants a password, whether or not a model is loaded. */
  name += strlen (NAME_PREFIX);
  is_hidden = g_str_equal (name, "protected-model");
  model = spw_served_models_add (models, is_hidden ? SPW_NAMELESS_MODEL : name);
  if (model == NULL)
    return TRUE;

  model->is_in_server = TRUE;
  if (is_hidden)
    model->state = NULL;

  return TRUE;
}

static SpwRequest *
ask_work (SpwServedModel *model, const GPtrArray *before)
{
  return spw_request_new_get ("/api/extra/perf");
}

static void
parse_work (const SpwReply *reply, SpwServedModel *model)
{
  gint64 idle = spw_json_read_count (spw_json_get_member (reply->json, "idle"));

  if (spw_is_known (idle))
    model->n_requests =
        spw_size_add (idle == 0, spw_json_read_count (spw_json_get_member (reply->json, "queue")));
}

/* The list is empty without admin mode, and without the admin password as the key. */
static SpwRequest *
ask_choices (SpwServedModel *model, const GPtrArray *before)
{
  const SpwServedModel *known = spw_served_models_find (before, model->name);

  if (!spw_served_model_is (model, "loaded"))
    return NULL;

  model->can_unload = known != NULL && known->can_unload;
  return model->can_unload ? NULL : spw_request_new_get ("/api/admin/list_options");
}

static void
parse_choices (const SpwReply *reply, SpwServedModel *model)
{
  g_auto (GStrv) choices = spw_json_read_arguments (reply->json);

  model->can_unload = g_strv_contains ((const char *const *) choices, UNLOAD_CHOICE);
}

static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  return spw_request_new_post ("/api/admin/reload_config", "filename", UNLOAD_CHOICE, NULL);
}

const SpwServerKind spw_koboldcpp_kind = {
  .id = "koboldcpp",
  .process_names = { "koboldcpp" },
  .default_ports = { 5001 },
  .listens_from_child = TRUE,
  .claims = claims,
  .list_path = "/api/v1/model",
  .parse_list = parse_list,
  .follow_ups = { { ask_work, parse_work }, { ask_choices, parse_choices } },
  .ask_unload = ask_unload,
  .stays_unloaded = TRUE,
};
