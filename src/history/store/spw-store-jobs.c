/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of the jobs, and the count of those that it had no room for. */

#include "base/spw-text.h"
#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

#define MAX_JOBS 200000

/* Room for a baseline of thousands of jobs. */
#define MAX_TEXT 262144

/* Many go at once, since choosing them reads the whole table. */
#define DROPPED_AT_ONCE 2000

/* As in spw_job_record_fields. */
#define COLUMNS                                                                                    \
  "job, begin_ms, end_ms, state, gpus, pid, start_ticks, uid, user, label, workload, peak, held, free, gpu_ms, busy_ms, idle_ms, was_told_idle, exit_status, grower_label, grower_user, grower_uid, grower_pid, grew, baseline"

/* The plus keeps SQLite to the index of the ends. */
#define IN_SPAN "end_ms >= ? AND +begin_ms <= ? ORDER BY end_ms DESC"

/* Those that had a GPU for under a minute go first, and then the oldest. */
#define TO_DROP                                                                                    \
  "(SELECT rowid FROM jobs WHERE state = 'ended' ORDER BY gpu_ms >= 60000, end_ms LIMIT ?1)"

static void
bind_field (sqlite3_stmt *statement, int index, const SpwJobRecord *record, const SpwField *field)
{
  GStrv words;

  if (field->type == SPW_FIELD_COUNT)
    spw_sql_bind_count (statement, index, SPW_FIELD_VALUE (gint64, record, field));
  else if (field->type == SPW_FIELD_TEXT)
    sqlite3_bind_text (statement, index, SPW_FIELD_VALUE (char *, record, field), -1,
                       SQLITE_STATIC);
  else if ((words = SPW_FIELD_VALUE (GStrv, record, field)) != NULL)
    sqlite3_bind_text (statement, index, g_strjoinv (" ", words), -1, g_free);
}

/* The watcher that saw a job end has the last word, whatever its successor writes later. */
gboolean
spw_store_write_job (sqlite3 *db, const SpwJobRecord *record, GError **error)
{
  static const char sql[] =
      "REPLACE INTO jobs (" COLUMNS
      ") SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? "
      "WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE job = ?1 AND begin_ms = ?2 AND state = 'ended' AND (exit_status NOTNULL OR ?19 ISNULL))";
  sqlite3_stmt *statement = spw_sql_prepare (db, error, sql, "");

  for (int i = 0; statement != NULL && spw_job_record_fields[i].key != NULL; i++)
    bind_field (statement, i + 1, record, &spw_job_record_fields[i]);

  return spw_sql_run (statement, NULL, error);
}

/* The span of the row numbers is at least the count, and costs nothing to get. */
gboolean
spw_store_bound_jobs (sqlite3 *db, GError **error)
{
  static const char count[] =
      "SELECT iif((SELECT max(rowid) FROM jobs) - (SELECT min(rowid) FROM jobs) < ?, 0, (SELECT count(*) FROM jobs))";
  static const char note[] =
      "INSERT INTO dropped_jobs SELECT count(*), min(begin_ms), max(end_ms) FROM jobs WHERE rowid IN " TO_DROP
      " HAVING count(*) > 0";
  gint64 n_jobs, n_dropped;

  if (!spw_sql_run (spw_sql_prepare (db, error, count, "x", (gint64) MAX_JOBS), &n_jobs, error))
    return FALSE;

  n_dropped = n_jobs - MAX_JOBS + DROPPED_AT_ONCE;
  return n_jobs <= MAX_JOBS ||
         (spw_sql_run (spw_sql_prepare (db, error, note, "x", n_dropped), NULL, error) &&
          spw_sql_run (spw_sql_prepare (db, error, "DELETE FROM jobs WHERE rowid IN " TO_DROP, "x",
                                        n_dropped),
                       NULL, error));
}

static SpwJobRecord *
read_record (sqlite3_stmt *row)
{
  SpwJobRecord *record = spw_job_record_new ();

  for (int i = 0; spw_job_record_fields[i].key != NULL; i++)
    {
      const SpwField *field = &spw_job_record_fields[i];
      g_autofree char *text = field->type != SPW_FIELD_COUNT
                                  ? spw_text_clean (spw_sql_get_text (row, i), MAX_TEXT)
                                  : NULL;

      if (field->type == SPW_FIELD_COUNT)
        SPW_FIELD_VALUE (gint64, record, field) = spw_sql_get_count (row, i);
      else if (field->type == SPW_FIELD_TEXT)
        SPW_FIELD_VALUE (char *, record, field) = g_steal_pointer (&text);
      else if (text != NULL)
        SPW_FIELD_VALUE (GStrv, record, field) = g_strsplit (text, " ", -1);
    }

  return record;
}

/* Only a writer migrates, so a store that is just read can still be without the table. */
static gboolean
has_jobs (sqlite3 *db, GError **error)
{
  gint64 version = 0;

  return spw_sql_run (spw_sql_prepare (db, error, "PRAGMA user_version", ""), &version, error) &&
         version > 2;
}

static gboolean
read_records (sqlite3 *db,
              const char *sql,
              const SpwJobQuery *query,
              GPtrArray *records,
              GError **error)
{
  GError *failure = NULL;
  g_autoptr (sqlite3_stmt) rows =
      has_jobs (db, &failure)
          ? spw_sql_prepare (db, &failure, sql, "xx", MAX (query->from_ms, 0), query->to_ms)
          : NULL;

  while ((query->limit == 0 || records->len < query->limit) && spw_sql_next (rows, &failure))
    {
      g_autoptr (SpwJobRecord) record = read_record (rows);

      if (spw_job_record_matches (record, query))
        g_ptr_array_add (records, g_steal_pointer (&record));
    }

  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

/* Adds those that @query asks for to @records, with the one that ended last first. */
gboolean
spw_store_read_jobs (sqlite3 *db, const SpwJobQuery *query, GPtrArray *records, GError **error)
{
  return read_records (db, "SELECT " COLUMNS " FROM jobs WHERE " IN_SPAN, query, records, error);
}

/* Likewise, those that were running when they were last written. */
gboolean
spw_store_read_running_jobs (sqlite3 *db, GPtrArray *records, GError **error)
{
  return read_records (db, "SELECT " COLUMNS " FROM jobs WHERE state = 'running' AND " IN_SPAN,
                       &(SpwJobQuery){ .to_ms = G_MAXINT64 }, records, error);
}

/* Of the span of @query. The count is 0 if none were dropped, or if that cannot be read. */
SpwDroppedJobs
spw_store_read_dropped_jobs (sqlite3 *db, const SpwJobQuery *query)
{
  g_autoptr (sqlite3_stmt) row = spw_sql_prepare (
      db, NULL,
      "SELECT sum(count), max(until_ms) FROM dropped_jobs WHERE until_ms >= ? AND from_ms <= ?",
      "xx", MAX (query->from_ms, 0), query->to_ms);

  if (!spw_sql_next (row, NULL))
    return (SpwDroppedJobs){ 0 };

  return (SpwDroppedJobs){ MAX (spw_sql_get_count (row, 0), 0), spw_sql_get_count (row, 1) };
}
