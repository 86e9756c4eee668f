/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-format.h"
#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

/* A minute has either all of its samples or none. */
#define BUCKETS(table)                                                                             \
  "SELECT " SPW_BUCKET_COLUMNS " FROM " table                                                      \
  " AS s WHERE gpu = ?1 AND time_ms BETWEEN ?2 - 60000 AND ?3"
#define FINEST_BUCKETS                                                                                         \
  BUCKETS ("minutes")                                                                                          \
  " AND NOT EXISTS (SELECT 1 FROM samples WHERE gpu = ?1 AND time_ms BETWEEN s.time_ms AND s.time_ms + 59999)" \
  " UNION ALL " BUCKETS ("samples") " ORDER BY time_ms"

#define EPISODES(blame)                                                                            \
  "SELECT begin_ms, end_ms, severity, free_min, holder, state IN ('open', 'at risk'), "            \
  "state = 'cut short', state = 'at risk', " blame " FROM episodes "                               \
  "WHERE gpu = ? AND end_ms >= ? AND begin_ms <= ? ORDER BY begin_ms DESC"

typedef struct
{
  sqlite3 *db;
  SpwHistoryRange *range;
  gint64 gpu;
  GHashTable *labels; /* key → the range's copy of the text */
} Reader;

static gboolean
propagate (GError *failure, GError **error)
{
  if (failure != NULL)
    g_propagate_error (error, failure);

  return failure == NULL;
}

/* The ids of the GPUs that it has heard of, in order. */
GStrv
spw_store_list_gpus (sqlite3 *db, GError **error)
{
  g_autoptr (GStrvBuilder) ids = g_strv_builder_new ();
  GError *failure = NULL;
  g_autoptr (sqlite3_stmt) rows =
      spw_sql_prepare (db, &failure, "SELECT id FROM gpus ORDER BY id", "");

  while (spw_sql_next (rows, &failure))
    g_strv_builder_add (ids, spw_sql_get_text (rows, 0));

  return propagate (failure, error) ? g_strv_builder_end (ids) : NULL;
}

static const char *
find_label (Reader *self, gint64 key)
{
  const char *label = g_hash_table_lookup (self->labels, GSIZE_TO_POINTER (key));
  g_autoptr (sqlite3_stmt) row = NULL;

  if (label != NULL || !spw_is_known (key))
    return label;

  row = spw_sql_prepare (self->db, NULL, "SELECT label FROM labels WHERE key = ?", "x", key);
  label = spw_history_range_keep_text (
      self->range, spw_sql_next (row, NULL) ? spw_sql_get_text (row, 0) : SPW_DASH);
  g_hash_table_insert (self->labels, GSIZE_TO_POINTER (key), (gpointer) label);
  return label;
}

static void
read_buckets (Reader *self, GError **error)
{
  const SpwHistoryRange *range = self->range;
  g_autoptr (sqlite3_stmt) rows = spw_sql_prepare (
      self->db, error,
      range->step_ms >= SPW_MINUTE_MS ? BUCKETS ("minutes") " ORDER BY time_ms" : FINEST_BUCKETS,
      "xxx", self->gpu, MAX (range->from_ms, 0), range->to_ms);

  while (spw_sql_next (rows, error))
    {
      SpwBucket bucket = { 0 };
      int column = 0;

      for (const SpwField *field = spw_bucket_fields; field->key != NULL; field++)
        SPW_FIELD_VALUE (gint64, &bucket, field) = spw_sql_get_count (rows, column++);

      for (guint i = 0; i < SPW_BUCKET_HOLDERS && (i == 0 || bucket.holders[i - 1].label != NULL);
           i++, column += 2)
        bucket.holders[i] = (SpwShare){ find_label (self, spw_sql_get_count (rows, column)),
                                        spw_sql_get_count (rows, column + 1) };

      spw_history_range_add (self->range, &bucket);
    }
}

static SpwShare
get_share (Reader *self, sqlite3_stmt *row, int column)
{
  return (SpwShare){ spw_history_range_keep_text (self->range, spw_sql_get_text (row, column)),
                     spw_sql_get_count (row, column + 1) };
}

static void
read_episodes (Reader *self, gboolean has_blame, GError **error)
{
  g_autoptr (sqlite3_stmt) rows = spw_sql_prepare (
      self->db, error,
      has_blame ? EPISODES ("culprit, culprit_grew, culprit_pid, spilled_by, spilled")
                : EPISODES ("NULL, NULL, NULL, NULL, NULL"),
      "xxx", self->gpu, MAX (self->range->from_ms, 0), self->range->to_ms);

  while (spw_sql_next (rows, error))
    {
      SpwEpisode episode = {
        spw_sql_get_count (rows, 0),
        spw_sql_get_count (rows, 1),
        spw_sql_get_count (rows, 2),
        spw_sql_get_count (rows, 3),
        spw_history_range_keep_text (self->range, spw_sql_get_text (rows, 4)),
        spw_sql_get_count (rows, 5) > 0,
        spw_sql_get_count (rows, 6) > 0,
        spw_sql_get_count (rows, 7) > 0,
        get_share (self, rows, 8),
        spw_sql_get_count (rows, 10),
        get_share (self, rows, 11),
      };

      g_array_append_val (self->range->episodes, episode);
    }
}

/* A search goes through all the jobs that are kept, whenever and wherever they ran. */
static void
read_jobs (sqlite3 *db, SpwHistoryRange *range, GError **error)
{
  SpwJobQuery query = { range->from_ms, range->to_ms, range->gpu_id };

  if (*range->job_search != '\0')
    query = (SpwJobQuery){ .to_ms = G_MAXINT64, .search = range->job_search };

  query.limit = SPW_RANGE_JOBS + 1;
  spw_store_read_jobs (db, &query, range->jobs, error);
}

/* Fills in a new @range, for the caller to finish. */
gboolean
spw_store_read (sqlite3 *db, SpwHistoryRange *range, GError **error)
{
  g_autoptr (GHashTable) labels = g_hash_table_new (NULL, NULL);
  GError *failure = NULL;
  g_autoptr (sqlite3_stmt) gpu = spw_sql_prepare (
      db, &failure, "SELECT key, coalesce(name, id) FROM gpus WHERE id = ?", "s", range->gpu_id);

  /* While that statement is open, the others see the same state of the database. */
  if (spw_sql_next (gpu, &failure))
    {
      Reader reader = { db, range, spw_sql_get_count (gpu, 0), labels };
      gint64 version = 0;

      range->gpu_name = spw_history_range_keep_text (range, spw_sql_get_text (gpu, 1));
      read_buckets (&reader, &failure);

      /* Only a writer migrates, so a store that is just read can still be of an older version. */
      if (failure == NULL)
        spw_sql_run (spw_sql_prepare (db, &failure, "PRAGMA user_version", ""), &version, &failure);
      if (failure == NULL)
        read_episodes (&reader, version > 1, &failure);
      if (failure == NULL && version > 1)
        spw_store_read_remedies (db, reader.gpu, range, &failure);
      if (failure == NULL && version > 2)
        spw_store_read_faults (db, reader.gpu, range, &failure);
      if (failure == NULL && range->job_search != NULL)
        read_jobs (db, range, &failure);
    }

  return propagate (failure, error);
}

/* Has all further reads of this connection see one state of the store. */
gboolean
spw_store_begin_reading (sqlite3 *db, GError **error)
{
  return spw_sql_exec (db, "BEGIN", error);
}
