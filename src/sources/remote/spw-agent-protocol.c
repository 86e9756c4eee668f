/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/remote/spw-agent-protocol.h"

#include "util/spw-format.h"
#include "util/spw-json-put.h"
#include "util/spw-json-values.h"

static const char *const needs[] = { "all", "alerts", "free", "awake", NULL };
static const char *const actions[] = { "end", "unload", NULL };
static const char *const outcomes[] = { "failed", "done", "still-running", "reloaded", NULL };

static int
find_word (const char *const *words, JsonNode *object, const char *key)
{
  for (int i = 0; words[i] != NULL; i++)
    if (g_strcmp0 (spw_json_peek_text (object, key), words[i]) == 0)
      return i;

  return -1;
}

/* With its newline. @servers and @action may be NULL. */
char *
spw_agent_request_format (double interval_s,
                          SpwNeed need,
                          const SpwServerConfig *servers,
                          const SpwAction *action)
{
  GString *out = g_string_new ("{");

  spw_json_put_number (out, "interval_s", interval_s);
  spw_json_put_text (out, "need", needs[need]);
  if (servers != NULL)
    {
      GHashTableIter iter;
      gpointer name, key;

      spw_json_put_words (out, "servers", servers->urls);
      spw_json_open (out, "keys", '{');
      for (g_hash_table_iter_init (&iter, servers->keys);
           g_hash_table_iter_next (&iter, &name, &key);)
        {
          spw_json_put_name (out, name);
          spw_json_put_text (out, NULL, key);
        }
      g_string_append_c (out, '}');
    }

  if (action != NULL)
    {
      spw_json_put_text (out, "action", actions[action->kind]);
      spw_json_put_count (out, "pid", action->pid);
      spw_json_put_count (out, "start_ticks", action->start_ticks);
      spw_json_put_flag (out, "force", action->force);
      spw_json_put_text (out, "server", action->server);
      spw_json_put_text (out, "model", action->model);
    }

  return g_string_free (g_string_append (out, "}\n"), FALSE);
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

/* Fills in a zeroed @self. An action that lacks what it needs is no action. */
gboolean
spw_agent_request_parse (SpwAgentRequest *self, const char *line, GError **error)
{
  JsonNode *root = self->json = spw_json_parse (line, strlen (line), error);
  int kind = find_word (actions, root, "action");

  if (root == NULL)
    return FALSE;

  self->interval_s = spw_json_read_number (spw_json_get_member (root, "interval_s"));
  if (!(self->interval_s >= SPW_INTERVAL_MIN_S && self->interval_s <= SPW_INTERVAL_MAX_S))
    self->interval_s = NAN;

  self->need = (SpwNeed) MAX (find_word (needs, root, "need"), 0);
  self->servers = read_servers (root);
  self->action = (SpwAction){
    (SpwActionKind) MAX (kind, 0),
    spw_json_read_count (spw_json_get_member (root, "pid")),
    spw_json_read_count (spw_json_get_member (root, "start_ticks")),
    spw_json_read_flag (spw_json_get_member (root, "force")),
    spw_json_peek_text (root, "server"),
    spw_json_peek_text (root, "model"),
  };
  self->has_action =
      kind == SPW_ACTION_END
          ? self->action.pid > 0
          : kind == SPW_ACTION_UNLOAD && self->action.server != NULL && self->action.model != NULL;
  return TRUE;
}

void
spw_agent_request_clear (SpwAgentRequest *self)
{
  g_clear_pointer (&self->servers, spw_server_config_unref);
  g_clear_pointer (&self->json, json_node_unref);
}

/* The child's answer to an action, with its newline. @error goes with a failure. */
char *
spw_agent_reply_format (SpwOutcome outcome, const GError *error)
{
  GString *out = g_string_new ("{");

  spw_json_put_text (out, "outcome", outcomes[outcome]);
  spw_json_put_text (out, "message", error != NULL ? error->message : NULL);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}

/* Returns FALSE if the last line of @text is no answer. Else sets @outcome, or for a failure
 * @error. */
gboolean
spw_agent_reply_parse (const char *text, SpwOutcome *outcome, GError **error)
{
  g_autofree char *lines = g_strchomp (g_strconcat ("\n", text, NULL));
  const char *line = strrchr (lines, '\n') != NULL ? strrchr (lines, '\n') : "";
  g_autoptr (JsonNode) root = spw_json_parse (line, strlen (line), NULL);
  g_autofree char *message = spw_json_read_text (spw_json_get_member (root, "message"));
  int found = find_word (outcomes, root, "outcome");

  *outcome = (SpwOutcome) MAX (found, 0);
  if (found == SPW_OUTCOME_FAILED)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                         message != NULL ? message : SPW_DASH);

  return found >= 0;
}
