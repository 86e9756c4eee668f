/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "util/spw-since.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "util/spw-text.h"

static GDateTime *
parse_age (const char *text, GDateTime *now)
{
  static const char units[] = "smhdw";
  static const double seconds[] = { 1, 60, 3600, 86400, 604800 };
  g_autoptr (GRegex) pattern = g_regex_new (
      "^([0-9]{1,7}(?:[.,][0-9]+)?) *(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?$",
      0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *number = NULL;
  g_autofree char *unit = NULL;

  if (!g_regex_match (pattern, text, 0, &match))
    return NULL;

  number = g_strdelimit (g_match_info_fetch (match, 1), ",", '.');
  unit = g_match_info_fetch (match, 2);
  return g_date_time_add_seconds (
      now, -MIN (g_ascii_strtod (number, NULL) * seconds[strchr (units, *unit) - units],
                 (double) g_date_time_to_unix (now)));
}

static GDateTime *
parse_day (const char *text, GDateTime *now)
{
  g_autoptr (GDateTime) day = NULL;

  if (!g_str_equal (text, "today") && !g_str_equal (text, "yesterday"))
    return NULL;

  day = g_date_time_add_days (now, g_str_equal (text, "today") ? 0 : -1);
  return g_date_time_new (g_date_time_get_timezone (now), g_date_time_get_year (day),
                          g_date_time_get_month (day), g_date_time_get_day_of_month (day), 0, 0, 0);
}

/* GLib wants the time of day, with its seconds. */
static GDateTime *
parse_iso (const char *text, GDateTime *now)
{
  g_autoptr (GString) whole = g_string_ascii_up (g_string_new (text));

  if (whole->len == strlen ("2026-12-25"))
    g_string_append (whole, "T00:00");
  if (whole->len >= strlen ("2026-12-25T10:00") && whole->str[strlen ("2026-12-25T10:00")] != ':')
    g_string_insert (whole, strlen ("2026-12-25T10:00"), ":00");

  return g_date_time_new_from_iso8601 (whole->str, g_date_time_get_timezone (now));
}

/* A time without a zone is in that of @now. */
gboolean
spw_parse_since (const char *text, GDateTime *now, gint64 *time_ms, GError **error)
{
  g_autofree char *shown = g_strstrip (spw_text_clean (text, 80));
  g_autofree char *folded = g_ascii_strdown (shown, -1);
  g_autoptr (GDateTime) time = parse_age (folded, now);

  if (time == NULL)
    time = parse_day (folded, now);
  if (time == NULL)
    time = parse_iso (folded, now);

  if (time == NULL || g_date_time_compare (time, now) > 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   time == NULL
                       ? _ ("“%s” is not a time; write it like 90m, 2h, yesterday or 2026-12-25")
                       : _ ("“%s” lies in the future"),
                   shown);
      return FALSE;
    }

  *time_ms = MAX (g_date_time_to_unix (time), 0) * 1000;
  return TRUE;
}
