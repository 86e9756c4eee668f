/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/remote/spw-agent-protocol.h"

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "base/spw-format.h"

static const char *const needs[SPW_N_NEEDS] = { "all", "alerts", "free", "awake" };

static void
put_servers (GString *out, const SpwServerConfig *servers)
{
  GHashTableIter iter;
  gpointer name, key;

  if (servers == NULL)
    return;

  spw_json_put_words (out, "servers", servers->urls);
  spw_json_open (out, "keys", '{');
  for (g_hash_table_iter_init (&iter, servers->keys); g_hash_table_iter_next (&iter, &name, &key);)
    {
      spw_json_put_name (out, name);
      spw_json_put_text (out, NULL, key);
    }
  g_string_append_c (out, '}');
}

/* Takes @out. */
static char *
finish_line (GString *out)
{
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}

/* Tells a watching agent how to sample. @servers is NULL to leave them as they are. */
char *
spw_agent_request_format (double interval_s, SpwNeed need, const SpwServerConfig *servers)
{
  GString *out = g_string_new ("{");

  spw_json_put_number (out, "interval_s", interval_s);
  spw_json_put_text (out, "need", needs[need]);
  spw_json_put_flag (out, "replies", TRUE);
  put_servers (out, servers);
  return finish_line (out);
}

/* @id is unknown for `spillwayctl act`, and @servers is nullable. */
char *
spw_agent_request_format_action (const SpwAction *action, gint64 id, const SpwServerConfig *servers)
{
  GString *out = g_string_new ("{");

  spw_json_put_text (out, "action", spw_action_kind_get_type (action->kind)->name);
  spw_json_put_count (out, "id", id);
  spw_json_put_count (out, "pid", action->pid);
  spw_json_put_count (out, "start_ticks", action->start_ticks);
  spw_json_put_flag (out, "force", action->force);
  spw_json_put_text (out, "server", action->server);
  spw_json_put_text (out, "model", action->model);
  put_servers (out, servers);
  return finish_line (out);
}

static void
read_key (JsonObject *keys, const char *name, JsonNode *node, gpointer config)
{
  g_autofree char *key = spw_json_read_text (node);

  if (key != NULL)
    g_hash_table_insert (((SpwServerConfig *) config)->keys, g_strdup (name),
                         g_steal_pointer (&key));
}

static SpwServerConfig *
read_servers (JsonNode *root)
{
  SpwServerConfig *config = spw_server_config_new ();
  JsonNode *list = spw_json_get_member (root, "servers");
  JsonObject *keys = spw_json_get_object (spw_json_get_member (root, "keys"));

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      g_autofree char *text = spw_json_read_text (spw_json_get_element (list, i));
      g_autofree char *url = text != NULL ? spw_server_url_parse (text, NULL) : NULL;

      spw_words_add (&config->urls, url);
    }

  if (keys != NULL)
    json_object_foreach_member (keys, read_key, config);

  return config;
}

static SpwNeed
read_need (JsonNode *root)
{
  for (guint i = 0; i < SPW_N_NEEDS; i++)
    if (g_strcmp0 (spw_json_peek_text (root, "need"), needs[i]) == 0)
      return i;

  return SPW_NEED_ALL;
}

/* It counts as confirmed, since it is the parent that asks the user. */
static gboolean
read_action (JsonNode *root, SpwAction *action)
{
  *action = (SpwAction){
    .pid = spw_json_read_count (spw_json_get_member (root, "pid")),
    .start_ticks = spw_json_read_count (spw_json_get_member (root, "start_ticks")),
    .force = spw_json_read_flag (spw_json_get_member (root, "force")),
    .server = spw_json_peek_text (root, "server"),
    .model = spw_json_peek_text (root, "model"),
    .is_confirmed = TRUE,
  };

  return spw_action_kind_parse (spw_json_peek_text (root, "action"), &action->kind) &&
         spw_action_kind_get_type (action->kind)->has_target (action);
}

/* Fills in a zeroed @self. An action that is unknown, or lacks its target, is no action. */
gboolean
spw_agent_request_parse (SpwAgentRequest *self, const char *line, GError **error)
{
  JsonNode *root = self->json = spw_json_parse (line, strlen (line), error);

  if (root == NULL)
    return FALSE;

  self->interval_s = spw_json_read_number (spw_json_get_member (root, "interval_s"));
  if (!(self->interval_s >= SPW_INTERVAL_MIN_S && self->interval_s <= SPW_INTERVAL_MAX_S))
    self->interval_s = NAN;

  self->need = read_need (root);
  self->servers = read_servers (root);
  self->wants_replies = spw_json_read_flag (spw_json_get_member (root, "replies"));
  self->has_action = read_action (root, &self->action);
  self->id = spw_json_read_count (spw_json_get_member (root, "id"));
  return TRUE;
}

void
spw_agent_request_clear (SpwAgentRequest *self)
{
  g_clear_pointer (&self->servers, spw_server_config_unref);
  g_clear_pointer (&self->json, json_node_unref);
}

/* @id is the request's, which may be unknown. @error goes with a failure. */
char *
spw_agent_reply_format (gint64 id, SpwOutcome outcome, const GError *error)
{
  GString *out = g_string_new ("{");

  if (spw_is_known (id))
    spw_json_put_count (out, "reply", id);
  spw_json_put_text (out, "outcome", spw_outcome_to_string (outcome));
  spw_json_put_text (out, "message", error != NULL ? error->message : NULL);
  return finish_line (out);
}

/* Tells a watching agent's reply from a snapshot, without parsing it. */
gboolean
spw_agent_line_is_reply (const char *line)
{
  return g_str_has_prefix (line, "{\"reply\":");
}

/* Returns FALSE if the last line of @text is no reply. Else sets @id, which is nullable, @outcome,
 * and for a failure @error. */
gboolean
spw_agent_reply_parse (const char *text, gint64 *id, SpwOutcome *outcome, GError **error)
{
  g_autofree char *lines = g_strchomp (g_strdup (text));
  const char *line = strrchr (lines, '\n') != NULL ? strrchr (lines, '\n') : lines;
  g_autoptr (JsonNode) root = spw_json_parse (line, strlen (line), NULL);
  g_autofree char *message = spw_json_read_text (spw_json_get_member (root, "message"));
  const char *name = spw_json_peek_text (root, "outcome");

  if (name == NULL)
    return FALSE;
  if (id != NULL)
    *id = spw_json_read_count (spw_json_get_member (root, "reply"));

  *outcome = SPW_OUTCOME_FAILED;
  for (guint i = 0; i < SPW_N_OUTCOMES; i++)
    if (g_str_equal (name, spw_outcome_to_string (i)))
      *outcome = i;

  if (*outcome == SPW_OUTCOME_FAILED)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                         message != NULL ? message : SPW_DASH);

  return TRUE;
}
