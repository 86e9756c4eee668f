/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-history-export.h"

#include "base/json/spw-json-put.h"
#include "base/spw-csv.h"
#include "base/spw-text.h"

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

/* @drain is nullable. */
void
spw_history_range_write_csv (const SpwHistoryRange *range,
                             GString *out,
                             SpwDrainFunc drain,
                             gpointer data)
{
  for (guint i = 0; i < range->buckets->len; i++)
    {
      const SpwBucket *bucket = &g_array_index (range->buckets, SpwBucket, i);
      g_autoptr (GDateTime) time = spw_time_from_ms (bucket->time_ms);
      g_autofree char *moment = spw_json_format_time (time);

      g_string_append (out, moment);
      spw_csv_put_text (out, range->gpu_id);
      spw_csv_put_text (out, range->gpu_name);
      for (const SpwField *field = spw_bucket_fields + 1; field->key != NULL; field++)
        if (is_severity (field))
          spw_csv_put_text (out, spw_severity_to_string (bucket->severity));
        else
          spw_csv_put_count (out, SPW_FIELD_VALUE (gint64, bucket, field));

      for (guint j = 0; j < SPW_BUCKET_HOLDERS; j++)
        {
          spw_csv_put_text (out, bucket->holders[j].label);
          spw_csv_put_count (out, bucket->holders[j].label != NULL ? bucket->holders[j].size
                                                                   : SPW_UNKNOWN);
        }
      g_string_append (out, "\r\n");
      if (drain != NULL)
        drain (out, data);
    }
}

static void
write_time (GString *out, const char *key, gint64 time_ms)
{
  g_autoptr (GDateTime) time = spw_time_from_ms (time_ms);
  g_autofree char *text = spw_json_format_time (time);

  spw_json_put_text (out, key, text);
}

static void
write_share (GString *out, const char *key, const SpwShare *share)
{
  spw_json_open (out, key, '{');
  spw_json_put_text (out, "label", share->label);
  spw_json_put_count (out, "size", share->size);
  g_string_append_c (out, '}');
}

static void
write_shares (GString *out, const char *key, const SpwShare *shares, guint n_shares)
{
  spw_json_open (out, key, '[');
  for (guint i = 0; i < n_shares && shares[i].label != NULL; i++)
    write_share (out, NULL, &shares[i]);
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

/* Those of @episode, or with NULL all. */
static void
write_remedies (GString *out, const SpwHistoryRange *range, const SpwEpisode *episode)
{
  spw_json_open (out, "remedies", '[');
  for (guint i = 0; i < range->remedies->len; i++)
    {
      const SpwRemedy *remedy = g_ptr_array_index (range->remedies, i);

      if (episode != NULL && !spw_episode_has_remedy (episode, remedy))
        continue;

      spw_json_open (out, NULL, '{');
      write_time (out, "time", remedy->time_ms);
      spw_json_put_text (out, "remedy", spw_remedy_kind_to_string (remedy->kind));
      spw_json_put_count (out, "pid", remedy->pid);
      spw_json_put_text (out, "label", remedy->label);
      spw_json_put_count (out, "size", remedy->size);
      spw_json_put_flag (out, "dry_run", remedy->is_dry_run);
      spw_json_put_text (out, "reason", remedy->reason);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

static void
write_faults (GString *out, const SpwHistoryRange *range)
{
  spw_json_open (out, "faults", '[');
  for (guint i = 0; i < range->faults->len; i++)
    {
      const SpwFault *fault = g_ptr_array_index (range->faults, i);

      spw_json_open (out, NULL, '{');
      write_time (out, "time", fault->time_ms);
      spw_json_put_text (out, "health", fault->health);
      spw_json_put_count (out, "xid", fault->xid);
      spw_json_put_text (out, "message", fault->message);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

static void
write_blame (GString *out, const SpwEpisode *episode)
{
  if (episode->culprit.label == NULL)
    spw_json_put_text (out, "culprit", NULL);
  else
    {
      spw_json_open (out, "culprit", '{');
      spw_json_put_count (out, "pid", episode->culprit_pid);
      spw_json_put_text (out, "label", episode->culprit.label);
      spw_json_put_count (out, "grew", episode->culprit.size);
      g_string_append_c (out, '}');
    }

  if (episode->spilled.label == NULL)
    spw_json_put_text (out, "spilled", NULL);
  else
    write_share (out, "spilled", &episode->spilled);
}

static void
write_episode (GString *out, const SpwHistoryRange *range, const SpwEpisode *episode)
{
  spw_json_open (out, NULL, '{');
  write_time (out, "begin", episode->begin_ms);
  write_time (out, "end", episode->end_ms);
  spw_json_put_text (out, "severity", spw_severity_to_string (episode->severity));
  spw_json_put_count (out, "free_min", episode->free_min);
  spw_json_put_text (out, "holder", episode->holder);
  spw_json_put_flag (out, "open", episode->is_open);
  spw_json_put_flag (out, "cut_short", episode->was_cut_short);
  write_blame (out, episode);
  write_remedies (out, range, episode);
  g_string_append_c (out, '}');
}

/* Adds an object to the list that @out is in. */
void
spw_history_range_write_json (const SpwHistoryRange *range,
                              GString *out,
                              SpwDrainFunc drain,
                              gpointer data)
{
  spw_json_open (out, NULL, '{');
  spw_json_put_text (out, "id", range->gpu_id);
  spw_json_put_text (out, "name", range->gpu_name);
  spw_json_open (out, "samples", '[');
  for (guint i = 0; i < range->buckets->len; i++)
    {
      write_bucket (out, &g_array_index (range->buckets, SpwBucket, i));
      drain (out, data);
    }
  g_string_append_c (out, ']');

  spw_json_open (out, "episodes", '[');
  for (guint i = 0; i < range->episodes->len; i++)
    write_episode (out, range, &g_array_index (range->episodes, SpwEpisode, i));
  g_string_append_c (out, ']');

  write_remedies (out, range, NULL);
  write_faults (out, range);
  write_shares (out, "peaks", (const SpwShare *) range->peaks->data, range->peaks->len);
  g_string_append_c (out, '}');
}
