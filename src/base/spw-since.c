/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/spw-since.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-text.h"

#define NUMBER "([0-9]{1,10}(?:[.,][0-9]+)?|[.,][0-9]+)"
#define UNIT "(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)"
#define CLOCK "([0-9]{1,2})(?::([0-5][0-9])(?::([0-5][0-9]))?|(?= ?[ap]m)) ?([ap]m)?"

/* "90s", "1.5 h" or "1h30m". Each number needs its unit. */
gboolean
spw_parse_duration (const char *text, double *seconds)
{
  static const char units[] = "smhdw";
  static const double factors[] = { 1, 60, 3600, 86400, 604800 };
  g_autofree char *folded = g_strstrip (g_ascii_strdown (text, -1));
  g_autoptr (GRegex) part =
      g_regex_new ("\\G *" NUMBER " *" UNIT "(?![a-z])", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  int end = -1;

  *seconds = 0;
  for (g_regex_match (part, folded, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *number = g_strdelimit (g_match_info_fetch (match, 1), ",", '.');
      g_autofree char *unit = g_match_info_fetch (match, 2);

      *seconds += g_ascii_strtod (number, NULL) * factors[strchr (units, *unit) - units];
      g_match_info_fetch_pos (match, 0, NULL, &end);
    }

  return end == (int) strlen (folded);
}

static GDateTime *
parse_age (const char *text, GDateTime *now)
{
  g_autofree char *duration =
      g_strndup (text, strlen (text) - (g_str_has_suffix (text, " ago") ? strlen (" ago") : 0));
  double seconds;

  if (!spw_parse_duration (duration, &seconds))
    return NULL;

  return g_date_time_add_seconds (now, -MIN (seconds, (double) g_date_time_to_unix (now)));
}

static int
fetch_number (GMatchInfo *match, int group)
{
  g_autofree char *digits = g_match_info_fetch (match, group);

  return digits != NULL ? (int) g_ascii_strtoll (digits, NULL, 10) : 0;
}

/* The time of day that @match has, @n_days from that of @base. Nullable. */
static GDateTime *
set_clock (GDateTime *base, int n_days, GMatchInfo *match)
{
  g_autoptr (GDateTime) day = g_date_time_add_days (base, n_days);
  g_autofree char *half = g_match_info_fetch (match, 5);
  int hour = fetch_number (match, 2);

  if (half != NULL && *half != '\0')
    hour = hour <= 12 ? hour % 12 + 12 * (*half == 'p') : -1;

  return g_date_time_new (g_date_time_get_timezone (base), g_date_time_get_year (day),
                          g_date_time_get_month (day), g_date_time_get_day_of_month (day), hour,
                          fetch_number (match, 3), fetch_number (match, 4));
}

/* "yesterday", "today 9:30" or "10pm". Without a day it is the first such time after @start, or if
 * that is NULL the last before @now. */
static GDateTime *
parse_day (const char *text, GDateTime *now, GDateTime *start)
{
  g_autoptr (GRegex) pattern =
      g_regex_new ("^(?=.)(today|yesterday|),? *(?:at +)?(?:" CLOCK ")?(?<![ ,])$", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GDateTime) time = NULL;
  GDateTime *base = start != NULL ? start : now;

  if (!g_regex_match (pattern, text, 0, &match))
    return NULL;
  if (g_str_has_prefix (text, "today") || g_str_has_prefix (text, "yesterday"))
    return set_clock (now, *text == 'y' ? -1 : 0, match);

  time = set_clock (base, 0, match);
  if (time == NULL || (g_date_time_compare (time, base) > 0) == (start != NULL))
    return g_steal_pointer (&time);

  return set_clock (base, start != NULL ? 1 : -1, match);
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

static GDateTime *
parse_time (const char *shown, GDateTime *now, GDateTime *start, GError **error)
{
  g_autofree char *folded = g_ascii_strdown (shown, -1);
  GDateTime *time = parse_age (folded, now);

  if (time == NULL)
    time = parse_day (folded, now, start);
  if (time == NULL)
    time = parse_iso (folded, now);
  if (time == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("“%s” is not a time; write it like 90m, 22:00, yesterday or 2026-12-25"),
                 shown);

  return time;
}

/* A time without a zone is in that of @now. */
gboolean
spw_parse_since (const char *text, GDateTime *now, gint64 *time_ms, GError **error)
{
  g_autofree char *shown = g_strstrip (spw_text_clean (text, 80));
  g_autoptr (GDateTime) time = parse_time (shown, now, NULL, error);

  if (time == NULL)
    return FALSE;
  if (g_date_time_compare (time, now) > 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, _ ("“%s” lies in the future"),
                   shown);
      return FALSE;
    }

  *time_ms = MAX (g_date_time_to_unix (time), 0) * 1000;
  return TRUE;
}

/* The end of a span that begins at @since_ms, which is negative if it is not given. */
gboolean
spw_parse_until (const char *text, GDateTime *now, gint64 since_ms, gint64 *time_ms, GError **error)
{
  g_autofree char *shown = g_strstrip (spw_text_clean (text, 80));
  g_autoptr (GDateTime) start =
      since_ms >= 0
          ? g_date_time_add (now, (since_ms / 1000 - g_date_time_to_unix (now)) * G_USEC_PER_SEC)
          : NULL;
  g_autoptr (GDateTime) time = parse_time (shown, now, start, error);

  if (time == NULL)
    return FALSE;

  *time_ms = CLAMP (g_date_time_to_unix (time), 0, g_date_time_to_unix (now) + 1) * 1000;
  if (*time_ms > since_ms)
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("“%s” does not lie after the beginning"), shown);
  return FALSE;
}
