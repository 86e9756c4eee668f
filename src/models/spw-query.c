/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/spw-query.h"

#include "base/json/spw-json-fields.h"

static const SpwField fields[] = {
  SPW_FIELD (SpwQuery, model, TEXT),
  SPW_FIELD (SpwQuery, arguments, WORDS),
  SPW_FIELD (SpwQuery, variables, WORDS),
  SPW_FIELD (SpwQuery, cwd, TEXT),
  SPW_FIELD (SpwQuery, pid, COUNT),
  SPW_FIELD (SpwQuery, folders, WORDS),
  SPW_FIELD (SpwQuery, servers, WORDS),
  SPW_FIELD (SpwQuery, sysroot, TEXT),
  SPW_FIELD (SpwQuery, store, TEXT),
  SPW_FIELD (SpwQuery, may_download, FLAG),
  { NULL },
};

void
spw_query_clear (SpwQuery *self)
{
  spw_fields_clear (fields, self);
  g_clear_pointer (&self->api_key, g_free);
}

/* Adds the folders and the servers that the user has stored for this machine. */
void
spw_query_read_settings (SpwQuery *self, GSettings *settings)
{
  g_auto (GStrv) servers = g_settings_get_strv (settings, "servers");

  self->folders = g_settings_get_strv (settings, "model-folders");
  for (guint i = 0; servers[i] != NULL; i++)
    spw_words_add (&self->servers, servers[i]);
}

char *
spw_query_to_json (const SpwQuery *self)
{
  GString *out = g_string_new ("{\"format\":1");

  spw_json_begin_record (out, "query", fields, self);
  return g_string_free (g_string_append (out, "}}\n"), FALSE);
}

/* @self is zeroed. */
gboolean
spw_query_parse (SpwQuery *self, const char *text, GError **error)
{
  g_autoptr (JsonNode) root = spw_json_parse (text, strlen (text), error);
  JsonNode *object = spw_json_get_member (root, "query");

  spw_json_read_fields (object, fields, self);
  g_strfreev (self->arguments);
  self->arguments = spw_json_read_arguments (spw_json_get_member (object, "arguments"));
  return root != NULL;
}
