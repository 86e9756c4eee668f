/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/spw-history-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

static GDateTime *
get_local_time (gint64 time_ms)
{
  g_autoptr (GDateTime) utc = spw_time_from_ms (MAX (time_ms, 0));

  return g_date_time_to_local (utc);
}

char *
spw_format_day (GDateTime *time)
{
  /* xgettext:no-c-format */
  char *day = g_date_time_format (
      time,
      /* Translators: a day without its year, for g_date_time_format(), as in “Dec 25” */
      _ ("%b %-d"));

  /* A translation may be no valid format. */
  return day != NULL ? day : g_date_time_format (time, "%F");
}

static gboolean
is_same_day (GDateTime *a, GDateTime *b)
{
  return g_date_time_get_year (a) == g_date_time_get_year (b) &&
         g_date_time_get_day_of_year (a) == g_date_time_get_day_of_year (b);
}

static char *
format_time (GDateTime *time, gboolean with_day, gboolean with_seconds)
{
  g_autofree char *clock = g_date_time_format (time, with_seconds ? "%T" : "%R");
  g_autofree char *day = spw_format_day (time);

  return with_day ? g_strconcat (day, " ", clock, NULL) : g_steal_pointer (&clock);
}

/* In local time, as exact as suits a view of @span_ms, and with the day unless that is today. */
char *
spw_format_moment (gint64 time_ms, gint64 span_ms)
{
  g_autoptr (GDateTime) time = get_local_time (time_ms);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();

  return format_time (time, !is_same_day (time, now), span_ms <= SPW_HOUR_MS);
}

/* "Dec 25 10:42 – 11:42", in local time. */
char *
spw_format_period (gint64 from_ms, gint64 to_ms)
{
  g_autoptr (GDateTime) from = get_local_time (from_ms);
  g_autoptr (GDateTime) to = get_local_time (to_ms);
  gboolean with_seconds = to_ms - from_ms < 2 * SPW_MINUTE_MS;
  g_autofree char *begin = format_time (from, TRUE, with_seconds);
  g_autofree char *end = format_time (to, !is_same_day (from, to), with_seconds);

  return g_strconcat (begin, " – ", end, NULL);
}

/* "Critical at 10:42:07" */
char *
spw_describe_episode (const SpwEpisode *episode)
{
  g_autofree char *moment = spw_format_moment (episode->begin_ms, 0);

  if (episode->severity >= SPW_SEVERITY_SPILL)
    /* Translators: %s is a time of day, perhaps with a date */
    return g_strdup_printf (_ ("Spill at %s"), moment);

  if (episode->severity == SPW_SEVERITY_CRITICAL)
    /* Translators: %s is a time of day, perhaps with a date */
    return g_strdup_printf (_ ("Critical at %s"), moment);

  /* Translators: %s is a time of day, perhaps with a date */
  return g_strdup_printf (_ ("Low at %s"), moment);
}

/* Appends the culprit, or with none the top holder, and who spilled. */
static void
append_blame (GString *text, const SpwEpisode *episode)
{
  g_autofree char *grew = spw_format_size (episode->culprit.size);
  g_autofree char *spilled = spw_format_size (episode->spilled.size);

  if (episode->culprit.label != NULL)
    /* Translators: a program's name and a size */
    g_string_append_printf (g_string_append (text, " · "), _ ("%s grew by %s"),
                            episode->culprit.label, grew);
  else if (episode->holder != NULL)
    g_string_append_printf (text, " · %s", episode->holder);

  if (episode->spilled.label != NULL)
    /* Translators: a program's name and a size */
    g_string_append_printf (g_string_append (text, " · "), _ ("%s spilled %s"),
                            episode->spilled.label, spilled);
}

/* "2 min · down to 0.4 GiB free · Blender grew by 3.1 GiB" */
char *
spw_describe_episode_course (const SpwEpisode *episode)
{
  g_autofree char *duration =
      spw_format_duration ((episode->end_ms - episode->begin_ms) / 1000 + 1);
  g_autofree char *size = spw_format_size (episode->free_min);
  GString *text = g_string_new (episode->is_open ? _ ("Going on") : duration);

  g_string_append (text, " · ");
  /* Translators: %s is a size */
  g_string_append_printf (text, _ ("down to %s free"), size);
  append_blame (text, episode);
  if (episode->was_cut_short)
    g_string_append_printf (text, " · %s", _ ("the record breaks off"));

  return g_string_free (text, FALSE);
}

char *
spw_describe_freeze (gint64 time_ms)
{
  g_autofree char *moment = spw_format_moment (time_ms, 0);

  return g_strdup_printf (
      /* Translators: %s is a time of day, perhaps with a date */
      _ ("Spillway’s last run broke off at %s, while GPU memory was running out. The computer may have frozen."),
      moment);
}
