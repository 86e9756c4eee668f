/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-text.h"
#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

#define INSERT_BUCKET(table)                                                                       \
  "INSERT OR REPLACE INTO " table " (gpu, " SPW_BUCKET_COLUMNS ") "                                \
  "VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"
#define RENAME(column) column " = iif(" column " = ?3, ?4, " column ")"
#define RENAME_HOLDERS(table)                                                                      \
  "UPDATE " table                                                                                  \
  " SET " RENAME ("holder_1") ", " RENAME ("holder_2") ", " RENAME ("holder_3") ", " RENAME (      \
      "holder_4") ", " RENAME ("holder_5") " WHERE gpu = ?1 AND time_ms > ?2 - 60000 AND time_ms + span_ms > ?2"

#define FREEZES "SELECT id, end_ms FROM episodes JOIN gpus ON episodes.gpu = key "
#define IS_OPEN "state IN ('open', 'at risk')"

/* An episode rides out a takeover, with the samples that the last watcher had yet to write, but not
 * a suspend. */
#define MAX_PAUSE_IN_EPISODE_MS 45000

/* One transaction, for one GPU at a time. */
typedef struct
{
  sqlite3 *db;
  gboolean is_late; /* the episodes are another writer's by now */
  const char *gpu_id;
  gint64 gpu;
  GHashTable *labels; /* text → key */
  sqlite3_stmt *sample;
  sqlite3_stmt *minute;
} Writer;

static gboolean
find_label (Writer *self, const char *label, gint64 day, gint64 *key, GError **error)
{
  *key = label != NULL ? (gint64) GPOINTER_TO_SIZE (g_hash_table_lookup (self->labels, label))
                       : SPW_UNKNOWN;
  if (*key != 0)
    return TRUE;

  if (!spw_sql_run (
          spw_sql_prepare (
              self->db, error,
              "INSERT INTO labels (label, used_on_day) VALUES (?1, ?2) "
              "ON CONFLICT DO UPDATE SET used_on_day = max(used_on_day, ?2) RETURNING key",
              "sx", label, day),
          key, error))
    return FALSE;

  g_hash_table_insert (self->labels, g_strdup (label), GSIZE_TO_POINTER (*key));
  return TRUE;
}

static gboolean
insert (Writer *self, sqlite3_stmt *statement, const SpwBucket *bucket, GError **error)
{
  int place = 1;

  sqlite3_reset (statement);
  spw_sql_bind_count (statement, place++, self->gpu);
  for (const SpwField *field = spw_bucket_fields; field->key != NULL; field++)
    spw_sql_bind_count (statement, place++, SPW_FIELD_VALUE (gint64, bucket, field));

  for (guint i = 0; i < SPW_BUCKET_HOLDERS; i++)
    {
      gint64 key;

      if (!find_label (self, bucket->holders[i].label, bucket->time_ms / SPW_DAY_MS, &key, error))
        return FALSE;
      spw_sql_bind_count (statement, place++, key);
      spw_sql_bind_count (statement, place++,
                          spw_is_known (key) ? bucket->holders[i].size : SPW_UNKNOWN);
    }

  return spw_sql_check (self->db, sqlite3_step (statement), error);
}

/* Stores the minute that begins at @begin_ms. It is made anew from its samples, so it is right
 * whenever the program stops. */
static gboolean
sum_up_minute (Writer *self, gint64 begin_ms, GError **error)
{
  g_autoptr (SpwHistoryRange) range =
      spw_history_range_new (self->gpu_id, begin_ms - 1, begin_ms + SPW_MINUTE_MS - 1, 0);
  SpwBucket minute = { 0 };

  if (!spw_store_read (self->db, range, error))
    return FALSE;

  for (guint i = 0; i < range->buckets->len; i++)
    if (g_array_index (range->buckets, SpwBucket, i).time_ms >= begin_ms)
      spw_bucket_merge (&minute, &g_array_index (range->buckets, SpwBucket, i));

  minute.time_ms = begin_ms;
  minute.span_ms = SPW_MINUTE_MS;
  return insert (self, self->minute, &minute, error);
}

static gboolean
follow_episode (Writer *self, const SpwBucket *sample, GError **error)
{
  if (!spw_sql_run (
          spw_sql_prepare (self->db, error,
                           "UPDATE episodes SET state = 'ended' WHERE " IS_OPEN
                           " AND gpu = ?1 AND (?2 = 0 OR ?3 NOT BETWEEN end_ms AND end_ms + ?4)",
                           "xxxx", self->gpu, sample->severity, sample->time_ms,
                           2 * sample->span_ms + MAX_PAUSE_IN_EPISODE_MS),
          NULL, error))
    return FALSE;
  if (sample->severity == SPW_SEVERITY_NONE)
    return TRUE;

  if (!spw_sql_run (
          spw_sql_prepare (
              self->db, error,
              "UPDATE episodes SET end_ms = ?2, severity = max(severity, ?3), free_min = coalesce(min(free_min, ?4), free_min, ?4), "
              "holder = iif(?4 < free_min OR holder IS NULL, coalesce(?5, holder), holder) WHERE " IS_OPEN
              " AND gpu = ?1",
              "xxxxs", self->gpu, sample->time_ms, sample->severity, sample->free_min,
              sample->holders[0].label),
          NULL, error))
    return FALSE;

  return sqlite3_changes (self->db) > 0 ||
         spw_sql_run (
             spw_sql_prepare (
                 self->db, error,
                 "INSERT INTO episodes (gpu, begin_ms, end_ms, severity, free_min, holder, state) "
                 "VALUES (?1, ?2, ?2, ?3, ?4, ?5, 'open')",
                 "xxxxs", self->gpu, sample->time_ms, sample->severity, sample->free_min,
                 sample->holders[0].label),
             NULL, error);
}

/* Keeps the greatest growth and the greatest spill of the open episode. */
static gboolean
follow_blame (Writer *self, const SpwEntry *entry, GError **error)
{
  static const char culprit[] =
      "UPDATE episodes SET culprit = ?2, culprit_grew = ?3, culprit_pid = ?4 WHERE " IS_OPEN
      " AND gpu = ?1 AND ?3 > coalesce(culprit_grew, 0)";
  static const char spilled[] = "UPDATE episodes SET spilled_by = ?2, spilled = ?3 WHERE " IS_OPEN
                                " AND gpu = ?1 AND ?3 > coalesce(spilled, 0)";

  if (entry->culprit.label != NULL &&
      !spw_sql_run (spw_sql_prepare (self->db, error, culprit, "xsxx", self->gpu,
                                     entry->culprit.label, entry->culprit.size, entry->culprit_pid),
                    NULL, error))
    return FALSE;

  return entry->spilled.label == NULL ||
         spw_sql_run (spw_sql_prepare (self->db, error, spilled, "xsx", self->gpu,
                                       entry->spilled.label, entry->spilled.size),
                      NULL, error);
}

static gboolean
rename_holder (Writer *self, const SpwRenaming *renaming, GError **error)
{
  static const char *const buckets[] = { RENAME_HOLDERS ("samples"), RENAME_HOLDERS ("minutes") };
  static const char episodes[] =
      "UPDATE episodes SET holder = iif(holder = ?3, ?4, holder), culprit = iif(culprit = ?3, ?4, culprit), "
      "spilled_by = iif(spilled_by = ?3, ?4, spilled_by) WHERE gpu = ?1 AND end_ms >= ?2";
  gint64 day = renaming->since_ms / SPW_DAY_MS, from, to;

  if (!find_label (self, renaming->from, day, &from, error) ||
      !find_label (self, renaming->to, day, &to, error))
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (buckets); i++)
    if (!spw_sql_run (spw_sql_prepare (self->db, error, buckets[i], "xxxx", self->gpu,
                                       renaming->since_ms, from, to),
                      NULL, error))
      return FALSE;

  return spw_sql_run (spw_sql_prepare (self->db, error, episodes, "xxss", self->gpu,
                                       renaming->since_ms, renaming->from, renaming->to),
                      NULL, error);
}

static gboolean
write_sample (Writer *self, const SpwEntry *entry, gboolean follows_calm, GError **error)
{
  for (guint i = 0; entry->renamings != NULL && i < entry->renamings->len; i++)
    if (!rename_holder (self, &g_array_index (entry->renamings, SpwRenaming, i), error))
      return FALSE;

  if (!insert (self, self->sample, &entry->bucket, error))
    return FALSE;
  if (self->is_late || (follows_calm && entry->bucket.severity == SPW_SEVERITY_NONE))
    return TRUE;

  return follow_episode (self, &entry->bucket, error) && follow_blame (self, entry, error);
}

/* Writes the samples of the GPU of entry @first, from there on. */
static gboolean
write_gpu (Writer *self, const GPtrArray *entries, guint first, GError **error)
{
  const SpwEntry *entry = g_ptr_array_index (entries, first);
  gint64 minute = entry->bucket.time_ms / SPW_MINUTE_MS, severity = SPW_UNKNOWN;

  self->gpu_id = entry->gpu_id;
  if (!spw_sql_run (
          spw_sql_prepare (
              self->db, error,
              "INSERT INTO gpus (id, name) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET name = ?2 RETURNING key",
              "ss", entry->gpu_id, entry->gpu_name),
          &self->gpu, error))
    return FALSE;

  for (guint i = first; i < entries->len; i++)
    {
      const SpwEntry *next = g_ptr_array_index (entries, i);
      const SpwBucket *sample = &next->bucket;

      if (!spw_entry_is_sample (next) || !g_str_equal (next->gpu_id, self->gpu_id))
        continue;

      if ((sample->time_ms / SPW_MINUTE_MS != minute &&
           !sum_up_minute (self, minute * SPW_MINUTE_MS, error)) ||
          !write_sample (self, next, severity == SPW_SEVERITY_NONE, error))
        return FALSE;

      minute = sample->time_ms / SPW_MINUTE_MS;
      severity = sample->severity;
    }

  return sum_up_minute (self, minute * SPW_MINUTE_MS, error);
}

static gboolean
write_entries (sqlite3 *db, const GPtrArray *entries, gboolean is_late, GError **error)
{
  g_autoptr (GHashTable) written = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) labels = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (sqlite3_stmt) sample = NULL;
  g_autoptr (sqlite3_stmt) minute = NULL;
  Writer writer;

  if (entries->len == 0)
    return TRUE;
  if ((sample = spw_sql_prepare (db, error, INSERT_BUCKET ("samples"), "")) == NULL ||
      (minute = spw_sql_prepare (db, error, INSERT_BUCKET ("minutes"), "")) == NULL)
    return FALSE;

  writer = (Writer){
    .db = db, .is_late = is_late, .labels = labels, .sample = sample, .minute = minute
  };
  for (guint i = 0; i < entries->len; i++)
    {
      const SpwEntry *entry = g_ptr_array_index (entries, i);

      if (entry->remedy != NULL && !spw_store_write_remedy (db, entry->remedy, error))
        return FALSE;
      if (entry->fault != NULL && !spw_store_write_fault (db, entry->gpu_id, entry->fault, error))
        return FALSE;
      if (entry->job != NULL && !spw_store_write_job (db, entry->job, error))
        return FALSE;
      if (entry->load != NULL && !spw_store_write_load (db, entry->load, error))
        return FALSE;
      if (spw_entry_is_sample (entry) && g_hash_table_add (written, entry->gpu_id) &&
          !write_gpu (&writer, entries, i, error))
        return FALSE;
    }

  return spw_store_bound_jobs (db, error) &&
         spw_store_prune (db, ((SpwEntry *) entries->pdata[entries->len - 1])->bucket.time_ms,
                          error);
}

/* Adds a list of SpwEntry in one transaction. @gpu_at_risk is the id of a GPU whose episode counts
 * as cut short if nothing is written after this; nullable. */
gboolean
spw_store_write (sqlite3 *db, const GPtrArray *entries, const char *gpu_at_risk, GError **error)
{
  if (spw_sql_exec (db, "BEGIN IMMEDIATE", error) && write_entries (db, entries, FALSE, error) &&
      spw_sql_run (
          spw_sql_prepare (
              db, error,
              "UPDATE episodes SET state = iif(gpu = (SELECT key FROM gpus WHERE id = ?), 'at risk', 'open') WHERE " IS_OPEN,
              "s", gpu_at_risk),
          NULL, error) &&
      spw_sql_exec (db, "COMMIT", error))
    return TRUE;

  spw_sql_exec (db, "ROLLBACK", NULL);
  return FALSE;
}

/* The same for a writer that another has replaced. It leaves the episodes alone. */
gboolean
spw_store_write_late (sqlite3 *db, const GPtrArray *entries, GError **error)
{
  if (spw_sql_exec (db, "BEGIN IMMEDIATE", error) && write_entries (db, entries, TRUE, error) &&
      spw_sql_exec (db, "COMMIT", error))
    return TRUE;

  spw_sql_exec (db, "ROLLBACK", NULL);
  return FALSE;
}

/* Takes @statement, which is nullable and selects FREEZES. */
static void
read_freeze (sqlite3_stmt *statement, SpwFreeze *freeze)
{
  g_autoptr (sqlite3_stmt) row = statement;

  if (!spw_sql_next (row, NULL))
    return;

  g_free (freeze->gpu_id);
  *freeze = (SpwFreeze){ spw_text_clean (spw_sql_get_text (row, 0), SPW_TEXT_MAX),
                         spw_sql_get_count (row, 1) };
}

/* Ends the episodes that the last run left open. Unless it @has_left_cleanly, one that was at risk
 * is cut short, and @freeze is set to it. */
gboolean
spw_store_close_episodes (sqlite3 *db, gboolean has_left_cleanly, SpwFreeze *freeze, GError **error)
{
  if (!has_left_cleanly)
    read_freeze (spw_sql_prepare (db, NULL, FREEZES "WHERE state = 'at risk'", ""), freeze);

  return spw_sql_run (
      spw_sql_prepare (
          db, error,
          "UPDATE episodes SET state = iif(state = 'open' OR ?, 'ended', 'cut short') WHERE " IS_OPEN,
          "x", (gint64) has_left_cleanly),
      NULL, error);
}

/* Ends the open episode of a GPU that has gone. */
gboolean
spw_store_end_episode (sqlite3 *db, const char *gpu_id, GError **error)
{
  return spw_sql_run (spw_sql_prepare (db, error,
                                       "UPDATE episodes SET state = 'ended' WHERE " IS_OPEN
                                       " AND gpu = (SELECT key FROM gpus WHERE id = ?)",
                                       "s", gpu_id),
                      NULL, error);
}

/* Leaves nothing of the old contents in the files. */
gboolean
spw_store_clear (sqlite3 *db, GError **error)
{
  if (spw_sql_exec (
          db,
          "BEGIN IMMEDIATE; DELETE FROM samples; DELETE FROM minutes; DELETE FROM episodes; DELETE FROM remedies; DELETE FROM faults; DELETE FROM jobs; DELETE FROM dropped_jobs; DELETE FROM loads; DELETE FROM labels; DELETE FROM gpus; COMMIT",
          error))
    return spw_sql_exec (db, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", error);

  spw_sql_exec (db, "ROLLBACK", NULL);
  return FALSE;
}
