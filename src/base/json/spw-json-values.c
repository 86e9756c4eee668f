/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/json/spw-json-values.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "base/spw-text.h"

#define MAX_DEPTH 64

/* A parsed value takes a hundred bytes or more, however short its text. A process has about 35. */
#define MAX_VALUES 600000
#define MAX_REPLY_VALUES 200000

/* An object or a list takes several times that, so only one value in so many may be one. */
#define VALUES_PER_CONTAINER 8

/* Of one object. JSON-GLib searches them all for each name that is repeated. */
#define MAX_MEMBERS 4096

typedef struct
{
  gsize max_values;
  gsize n_values;
  gsize n_containers;
  gsize n_members[MAX_DEPTH + 1]; /* by depth */
} Tally;

static gboolean
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, message);

  return FALSE;
}

/* Counts @c, which is outside any string and leaves @depth. Returns FALSE beyond a limit. */
static gboolean
count (Tally *tally, char c, int depth)
{
  gboolean opens = c == '{' || c == '[';

  tally->n_values += opens || c == ',';
  tally->n_containers += opens;
  tally->n_members[depth] = opens ? 0 : tally->n_members[depth] + (c == ':');

  return tally->n_values <= tally->max_values && tally->n_members[depth] <= MAX_MEMBERS &&
         tally->n_containers <= tally->max_values / VALUES_PER_CONTAINER;
}

/* JSON-GLib recurses without a limit, and overflows the stack on deep nesting. Older versions
 * also take comments and single quotes, which could hide brackets from this count, and
 * several values in a row, of which they leak all but one. So only one object or list passes. */
static gboolean
check_nesting (const char *text, gsize length, gsize max_values, GError **error)
{
  Tally tally = { max_values, .n_values = 1, .n_containers = 1 };
  gboolean in_string = FALSE, begun = FALSE;
  int depth = 0;

  for (gsize i = 0; i < length; i++)
    if (depth == 0 && !g_ascii_isspace (text[i]))
      {
        if (begun || (text[i] != '{' && text[i] != '['))
          return refuse (error, _ ("This is not valid JSON"));
        begun = TRUE;
        depth++;
      }
    else if (in_string && text[i] == '\\')
      i++;
    else if (text[i] == '"')
      in_string = !in_string;
    else if (in_string)
      continue;
    else if (text[i] == '\'' || text[i] == '/' || text[i] == '#')
      return refuse (error, _ ("This is not valid JSON"));
    else if (text[i] == ']' || text[i] == '}')
      depth--;
    else if ((text[i] == '[' || text[i] == '{') && ++depth > MAX_DEPTH)
      return refuse (error, _ ("The JSON is nested too deeply"));
    else if (!count (&tally, text[i], depth))
      {
        g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                             _ ("The JSON has too many values"));
        return FALSE;
      }

  if (depth > 0)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                         _ ("The JSON is cut short; each snapshot must be whole and on one line"));

  return depth == 0;
}

static gboolean
holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

gboolean
spw_json_is_list (JsonNode *node)
{
  return holds (node, JSON_TYPE_ARRAY);
}

JsonObject *
spw_json_get_object (JsonNode *node)
{
  return holds (node, JSON_TYPE_OBJECT) ? json_node_get_object (node) : NULL;
}

guint
spw_json_count_elements (JsonNode *node)
{
  return spw_json_is_list (node) ? json_array_get_length (json_node_get_array (node)) : 0;
}

JsonNode *
spw_json_get_element (JsonNode *node, guint index)
{
  return index < spw_json_count_elements (node)
             ? json_array_get_element (json_node_get_array (node), index)
             : NULL;
}

double
spw_json_read_number (JsonNode *node)
{
  double value =
      holds (node, G_TYPE_DOUBLE) || holds (node, G_TYPE_INT64) ? json_node_get_double (node) : NAN;

  return fabs (value) <= (double) SPW_SIZE_MAX ? value : NAN;
}

gint64
spw_json_read_count (JsonNode *node)
{
  double value = spw_json_read_number (node);

  return value >= 0 ? llround (value) : SPW_UNKNOWN;
}

gboolean
spw_json_read_flag (JsonNode *node)
{
  return holds (node, G_TYPE_BOOLEAN) && json_node_get_boolean (node);
}

char *
spw_json_read_text (JsonNode *node)
{
  return holds (node, G_TYPE_STRING) ? spw_text_clean (json_node_get_string (node), SPW_TEXT_MAX)
                                     : NULL;
}

JsonNode *
spw_json_get_member (JsonNode *node, const char *key)
{
  return spw_json_get_object (node) != NULL
             ? json_object_get_member (spw_json_get_object (node), key)
             : NULL;
}

/* The member @key as it was sent, not yet clean. */
const char *
spw_json_peek_text (JsonNode *node, const char *key)
{
  JsonNode *member = spw_json_get_member (node, key);

  return holds (member, G_TYPE_STRING) ? json_node_get_string (member) : NULL;
}

static JsonNode *
parse (const char *text, gsize length, gsize max_values, GError **error)
{
  g_autoptr (JsonParser) parser = NULL;

  if (!check_nesting (text, length, max_values, error))
    return NULL;

  /* The parser's own messages quote the input, and count lines from the start of @text. */
  parser = json_parser_new ();
  if (length == 0 || !json_parser_load_from_data (parser, text, (gssize) length, NULL) ||
      json_parser_get_root (parser) == NULL)
    {
      refuse (error, _ ("This is not valid JSON"));
      return NULL;
    }

  return json_node_ref (json_parser_get_root (parser));
}

/* Fails with G_IO_ERROR_PARTIAL_INPUT on text that stops in the middle, with
 * G_IO_ERROR_MESSAGE_TOO_LARGE on too many values, else with G_IO_ERROR_INVALID_DATA. */
JsonNode *
spw_json_parse (const char *text, gsize length, GError **error)
{
  return parse (text, length, MAX_VALUES, error);
}

/* The same for what a server has answered, which needs fewer values than a snapshot. */
JsonNode *
spw_json_parse_reply (const char *text, gsize length, GError **error)
{
  return parse (text, length, MAX_REPLY_VALUES, error);
}

/* A list of texts that may repeat. It is empty if @list is none. */
GStrv
spw_json_read_arguments (JsonNode *list)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      g_autofree char *word = spw_json_read_text (spw_json_get_element (list, i));

      g_strv_builder_add (words, word != NULL ? word : "");
    }

  return g_strv_builder_end (words);
}

/* The strings of a list as they were sent, not yet clean. NULL if @list is none. */
GStrv
spw_json_read_strings (JsonNode *list)
{
  g_autoptr (GStrvBuilder) strings = g_strv_builder_new ();

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    if (holds (spw_json_get_element (list, i), G_TYPE_STRING))
      g_strv_builder_add (strings, json_node_get_string (spw_json_get_element (list, i)));

  return spw_json_is_list (list) ? g_strv_builder_end (strings) : NULL;
}
