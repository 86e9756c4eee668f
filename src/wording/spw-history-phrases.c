/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wording/spw-history-phrases.h"

#include <glib/gi18n.h>

#include "util/spw-format.h"
#include "util/spw-json-put.h"
#include "util/spw-text.h"

static GDateTime *
create_time (gint64 time_ms)
{
  g_autoptr (GDateTime) seconds =
      g_date_time_new_from_unix_utc (CLAMP (time_ms / 1000, 0, G_GINT64_CONSTANT (250000000000)));

  return g_date_time_add (seconds, time_ms % 1000 * G_TIME_SPAN_MILLISECOND);
}

/* In local time. NULL if the translation is no format. */
char *
spw_format_day (gint64 time_ms)
{
  g_autoptr (GDateTime) utc = create_time (time_ms);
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
  g_autoptr (GDateTime) utc = create_time (time_ms);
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

/* "2 min · down to 0.4 GiB free · qwen3-14b" */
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
  if (episode->holder != NULL)
    g_string_append_printf (text, " · %s", episode->holder);
  if (episode->was_cut_short)
    g_string_append_printf (text, " · %s", _ ("the record breaks off"));

  return g_string_free (text, FALSE);
}

/* A spreadsheet runs a cell that begins like a formula, in quotes or not. */
static void
write_cell (GString *out, const char *text)
{
  g_autoptr (GString) quoted = g_string_new (text);
  char first = quoted->str[strspn (quoted->str, " ")];

  g_string_replace (quoted, "\"", "\"\"", 0);
  g_string_append_printf (out, ",\"%s%s\"",
                          first != '\0' && strchr ("=+-@", first) != NULL ? "'" : "", quoted->str);
}

static void
write_figure (GString *out, gint64 value)
{
  char digits[SPW_DIGITS_SIZE];

  g_string_append_c (out, ',');
  if (spw_is_known (value))
    g_string_append (out, spw_print_digits (digits, value));
}

static gboolean
is_severity (const SpwField *field)
{
  return field->offset == offsetof (SpwBucket, severity);
}

void
spw_history_range_write_csv_titles (GString *out)
{
  g_string_append (out, "time,gpu,name");
  for (const SpwField *field = spw_bucket_fields + 1; field->key != NULL; field++)
    g_string_append_printf (out, ",%s", field->key);
  for (guint i = 1; i <= SPW_BUCKET_HOLDERS; i++)
    g_string_append_printf (out, ",holder_%u,size_%u", i, i);
  g_string_append (out, "\r\n");
}

void
spw_history_range_write_csv (const SpwHistoryRange *range, GString *out)
{
  for (guint i = 0; i < range->buckets->len; i++)
    {
      const SpwBucket *bucket = &g_array_index (range->buckets, SpwBucket, i);
      g_autoptr (GDateTime) time = create_time (bucket->time_ms);
      g_autofree char *moment = spw_json_format_time (time);

      g_string_append (out, moment);
      write_cell (out, range->gpu_id);
      write_cell (out, range->gpu_name);
      for (const SpwField *field = spw_bucket_fields + 1; field->key != NULL; field++)
        if (is_severity (field))
          write_cell (out, spw_severity_to_string (bucket->severity));
        else
          write_figure (out, SPW_FIELD_VALUE (gint64, bucket, field));

      for (guint j = 0; j < SPW_BUCKET_HOLDERS; j++)
        {
          write_cell (out, bucket->holders[j].label);
          write_figure (out,
                        bucket->holders[j].label != NULL ? bucket->holders[j].size : SPW_UNKNOWN);
        }
      g_string_append (out, "\r\n");
    }
}

static void
write_time (GString *out, const char *key, gint64 time_ms)
{
  g_autoptr (GDateTime) time = create_time (time_ms);
  g_autofree char *text = spw_json_format_time (time);

  spw_json_put_text (out, key, text);
}

static void
write_shares (GString *out, const char *key, const SpwShare *shares, guint n_shares)
{
  spw_json_open (out, key, '[');
  for (guint i = 0; i < n_shares && shares[i].label != NULL; i++)
    {
      spw_json_open (out, NULL, '{');
      spw_json_put_text (out, "label", shares[i].label);
      spw_json_put_count (out, "size", shares[i].size);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

static void
write_bucket (GString *out, const SpwBucket *bucket)
{
  spw_json_open (out, NULL, '{');
  write_time (out, "time", bucket->time_ms);
  for (const SpwField *field = spw_bucket_fields + 1; field->key != NULL; field++)
    if (is_severity (field))
      spw_json_put_text (out, field->key, spw_severity_to_string (bucket->severity));
    else
      spw_json_put_count (out, field->key, SPW_FIELD_VALUE (gint64, bucket, field));

  write_shares (out, "holders", bucket->holders, SPW_BUCKET_HOLDERS);
  g_string_append_c (out, '}');
}

static void
write_episode (GString *out, const SpwEpisode *episode)
{
  spw_json_open (out, NULL, '{');
  write_time (out, "begin", episode->begin_ms);
  write_time (out, "end", episode->end_ms);
  spw_json_put_text (out, "severity", spw_severity_to_string (episode->severity));
  spw_json_put_count (out, "free_min", episode->free_min);
  spw_json_put_text (out, "holder", episode->holder);
  spw_json_put_flag (out, "open", episode->is_open);
  spw_json_put_flag (out, "cut_short", episode->was_cut_short);
  g_string_append_c (out, '}');
}

/* Adds an object to the list that @out is in. */
void
spw_history_range_write_json (const SpwHistoryRange *range, GString *out)
{
  spw_json_open (out, NULL, '{');
  spw_json_put_text (out, "id", range->gpu_id);
  spw_json_put_text (out, "name", range->gpu_name);
  spw_json_open (out, "samples", '[');
  for (guint i = 0; i < range->buckets->len; i++)
    write_bucket (out, &g_array_index (range->buckets, SpwBucket, i));
  g_string_append_c (out, ']');

  spw_json_open (out, "episodes", '[');
  for (guint i = 0; i < range->episodes->len; i++)
    write_episode (out, &g_array_index (range->episodes, SpwEpisode, i));
  g_string_append_c (out, ']');

  write_shares (out, "peaks", (const SpwShare *) range->peaks->data, range->peaks->len);
  g_string_append_c (out, '}');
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
