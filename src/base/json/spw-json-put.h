/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Writes JSON onto the end of a GString, which must not be empty at first. JsonGenerator would
 * write 41.045 as 41.045000000000002, and has no way to be told otherwise.
 *
 * Each function adds the comma that is due. @key is one of our own, which need no escaping, or NULL
 * inside a list. What is unknown becomes null. */

#pragma once

#include <glib.h>

void spw_json_open (GString *out, const char *key, char bracket);
void spw_json_put_text (GString *out, const char *key, const char *text);
void spw_json_put_name (GString *out, const char *name);
void spw_json_put_flag (GString *out, const char *key, gboolean value);
void spw_json_put_count (GString *out, const char *key, gint64 value);
void spw_json_put_number (GString *out, const char *key, double value);
void spw_json_put_difference (GString *out, const char *key, double value);
void spw_json_put_words (GString *out, const char *key, GStrv words);
void spw_json_put_strings (GString *out, const char *key, GStrv strings);
char *spw_json_format_time (GDateTime *time);
