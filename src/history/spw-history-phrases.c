/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/spw-history-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

/* In local time. NULL if the translation is no format. */
char *
spw_format_day (gint64 time_ms)
{
  g_autoptr (GDateTime) utc = spw_time_from_ms (time_ms);
  g_autoptr (GDateTime) time = g_date_time_to_local (utc);

  /* xgettext:no-c-format */
  return g_date_time_format (
      time,
      /* Translators: a day without its year, for g_date_time_format(), as in “Dec 25” */
      _ ("%b %-d"));
}

/* In local time, as exact as suits a view of @span_ms, and with the day unless that is today. */
char *
spw_format_moment (gint64 time_ms, gint64 span_ms)
{
  g_autoptr (GDateTime) utc = spw_time_from_ms (time_ms);
  g_autoptr (GDateTime) time = g_date_time_to_local (utc);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *clock = g_date_time_format (time, span_ms <= SPW_HOUR_MS ? "%T" : "%R");
  g_autofree char *day = spw_format_day (time_ms);

  if (day == NULL || (g_date_time_get_year (time) == g_date_time_get_year (now) &&
                      g_date_time_get_day_of_year (time) == g_date_time_get_day_of_year (now)))
    return g_steal_pointer (&clock);

  return g_strconcat (day, " ", clock, NULL);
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

/* "12.8 of 16.0 GiB used · GTT 0.2 GiB · 44 % busy", with the peaks of the two sizes. */
char *
spw_describe_bucket (const SpwBucket *bucket)
{
  g_autofree char *used = spw_format_size_of (bucket->used.max, bucket->capacity);
  g_autofree char *gtt = spw_format_size (bucket->gtt.max);
  g_autofree char *busy = spw_format_percent (spw_size_to_double (bucket->busy.mean));
  GString *text = g_string_new (NULL);

  if (bucket->used.min < bucket->used.max)
    /* Translators: %s is a share, such as “12.8 of 16.0 GiB” */
    g_string_printf (text, _ ("Up to %s used"), used);
  else
    g_string_printf (text, _ ("%s used"), used);
  if (spw_is_known (bucket->gtt.max))
    g_string_append_printf (text, " · %s %s", _ ("GTT"), gtt);
  if (spw_is_known (bucket->busy.mean))
    /* Translators: %s is a percentage */
    g_string_append_printf (g_string_append (text, " · "), _ ("%s busy"), busy);

  return g_string_free (text, FALSE);
}

/* "qwen3-14b 9.0 GiB · Blender 3.0 GiB" */
char *
spw_describe_holders (const SpwBucket *bucket)
{
  GString *text =
      g_string_new (bucket->holders[0].label == NULL ? _ ("No visible process held memory") : NULL);

  for (guint i = 0; i < SPW_BUCKET_HOLDERS && bucket->holders[i].label != NULL; i++)
    {
      g_autofree char *size = spw_format_size (bucket->holders[i].size);

      g_string_append_printf (text, "%s%s %s", i > 0 ? " · " : "", bucket->holders[i].label, size);
    }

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
