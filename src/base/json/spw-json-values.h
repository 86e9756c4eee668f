/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads JSON from outside. A node may be NULL, and one of the wrong kind is an unknown value. */

#pragma once

#include <json-glib/json-glib.h>

JsonNode *spw_json_parse (const char *text, gsize length, GError **error);
JsonNode *spw_json_parse_reply (const char *text, gsize length, GError **error);

gboolean spw_json_is_list (JsonNode *node);
JsonObject *spw_json_get_object (JsonNode *node);
JsonNode *spw_json_get_member (JsonNode *node, const char *key);
guint spw_json_count_elements (JsonNode *node);
JsonNode *spw_json_get_element (JsonNode *node, guint index);

double spw_json_read_number (JsonNode *node);
gint64 spw_json_read_count (JsonNode *node);
gboolean spw_json_read_flag (JsonNode *node);
char *spw_json_read_text (JsonNode *node);
GStrv spw_json_read_arguments (JsonNode *list);
GStrv spw_json_read_strings (JsonNode *list);
const char *spw_json_peek_text (JsonNode *node, const char *key);
