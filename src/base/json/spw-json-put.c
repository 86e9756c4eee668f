/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/json/spw-json-put.h"

#include "base/spw-reading.h"
#include "base/spw-text.h"

static void
put (GString *out, const char *key, const char *token)
{
  char last = out->str[out->len - 1];

  if (last != ':' && last != '{' && last != '[')
    g_string_append_c (out, ',');
  if (key != NULL)
    g_string_append_len (g_string_append (g_string_append_c (out, '"'), key), "\":", 2);

  g_string_append (out, token);
}

/* The caller appends the closing one. */
void
spw_json_open (GString *out, const char *key, char bracket)
{
  put (out, key, (char[]){ bracket, '\0' });
}

void
spw_json_put_text (GString *out, const char *key, const char *text)
{
  put (out, key, text != NULL ? "\"" : "null");
  if (text == NULL)
    return;

  for (const char *p = text; *p != '\0'; p++)
    if (*p == '"' || *p == '\\' || g_ascii_iscntrl (*p))
      g_string_append_printf (out, g_ascii_iscntrl (*p) ? "\\u%04x" : "\\%c", *p);
    else
      g_string_append_c (out, *p);

  g_string_append_c (out, '"');
}

/* A key that can hold anything. Its value follows with NULL for a key. */
void
spw_json_put_name (GString *out, const char *name)
{
  spw_json_put_text (out, NULL, name);
  g_string_append_c (out, ':');
}

void
spw_json_put_flag (GString *out, const char *key, gboolean value)
{
  put (out, key, value ? "true" : "false");
}

void
spw_json_put_count (GString *out, const char *key, gint64 value)
{
  char digits[SPW_DIGITS_SIZE];

  put (out, key, spw_is_known (value) ? spw_print_digits (digits, value) : "null");
}

static void
put_decimal (GString *out, const char *key, double value, gboolean has_decimals)
{
  char digits[SPW_DIGITS_SIZE];
  guint64 thousandths;

  if (!(fabs (value) <= (double) SPW_SIZE_MAX))
    {
      put (out, key, "null");
      return;
    }

  thousandths = (guint64) floor (fabs (value)) * 1000 + llround (fmod (fabs (value), 1) * 1000);
  put (out, key, value < 0 && thousandths > 0 ? "-" : "");
  g_string_append (out, spw_print_digits (digits, thousandths / 1000));
  if (!has_decimals)
    return;

  g_string_append (g_string_append_c (out, '.'),
                   spw_print_digits (digits, 1000 + thousandths % 1000) + 1);
  while (out->str[out->len - 1] == '0' && out->str[out->len - 2] != '.')
    g_string_truncate (out, out->len - 1);
}

/* Three decimals are milliseconds, milliwatts and millidegrees: all that drivers give. */
void
spw_json_put_number (GString *out, const char *key, double value)
{
  put_decimal (out, key, value, TRUE);
}

/* A whole number that can be negative. */
void
spw_json_put_difference (GString *out, const char *key, double value)
{
  put_decimal (out, key, value, FALSE);
}

void
spw_json_put_words (GString *out, const char *key, GStrv words)
{
  put (out, key, words != NULL ? "[" : "null");
  if (words == NULL)
    return;

  for (guint i = 0; words[i] != NULL; i++)
    spw_json_put_text (out, NULL, words[i]);
  g_string_append_c (out, ']');
}

/* In UTC, to the millisecond; NULL for NULL. */
char *
spw_json_format_time (GDateTime *time)
{
  g_autoptr (GDateTime) utc = time != NULL ? g_date_time_to_utc (time) : NULL;

  if (utc == NULL)
    return NULL;

  return g_strdup_printf ("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", g_date_time_get_year (utc),
                          g_date_time_get_month (utc), g_date_time_get_day_of_month (utc),
                          g_date_time_get_hour (utc), g_date_time_get_minute (utc),
                          g_date_time_get_second (utc), g_date_time_get_microsecond (utc) / 1000);
}

/* As spw_json_put_words(), for text that is not clean, such as arguments. Bytes that are not UTF-8
 * are replaced. */
void
spw_json_put_strings (GString *out, const char *key, GStrv strings)
{
  g_auto (GStrv) valid = g_strdupv (strings);

  for (guint i = 0; valid != NULL && valid[i] != NULL; i++)
    {
      g_free (valid[i]);
      valid[i] = g_utf8_make_valid (strings[i], -1);
    }

  spw_json_put_words (out, key, valid);
}
