/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/store/spw-migrations.h"

#include "history/store/spw-sql.h"

#define BUCKET_TABLE_1                                                                             \
  "(gpu INTEGER NOT NULL, time_ms INTEGER NOT NULL, span_ms, samples, severity, capacity, low, "   \
  "critical, free_min, spilled_max, used_min, used_mean, used_max, gtt_min, gtt_mean, gtt_max, "   \
  "busy_min, busy_mean, busy_max, holder_1, size_1, holder_2, size_2, holder_3, size_3, "          \
  "holder_4, size_4, holder_5, size_5, PRIMARY KEY (gpu, time_ms)) WITHOUT ROWID;"

/* Step N leads from version N to N + 1. One that has been released is never changed. */
/* clang-format off */
static const char *const steps[] = {
  "CREATE TABLE gpus (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT);"
  "CREATE TABLE labels (key INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE,"
  "  used_on_day INTEGER NOT NULL);"
  "CREATE TABLE samples " BUCKET_TABLE_1
  "CREATE TABLE minutes " BUCKET_TABLE_1
  "CREATE TABLE episodes (gpu INTEGER NOT NULL, begin_ms INTEGER NOT NULL,"
  "  end_ms INTEGER NOT NULL, severity, free_min, holder TEXT, state TEXT NOT NULL);"
  "CREATE INDEX episodes_by_state ON episodes (state, gpu);"
  "PRAGMA application_id = " G_STRINGIFY (SPW_STORE_APPLICATION_ID) ";",

  "ALTER TABLE episodes ADD COLUMN culprit TEXT;"
  "ALTER TABLE episodes ADD COLUMN culprit_pid;"
  "ALTER TABLE episodes ADD COLUMN culprit_grew;"
  "ALTER TABLE episodes ADD COLUMN spilled_by TEXT;"
  "ALTER TABLE episodes ADD COLUMN spilled;"
  "CREATE TABLE remedies (gpu INTEGER NOT NULL, time_ms INTEGER NOT NULL, remedy TEXT, pid,"
  "  label TEXT, size, dry_run, reason TEXT);"
  "CREATE TABLE loads (stamp TEXT NOT NULL, options TEXT NOT NULL, gpu TEXT NOT NULL, asked,"
  "  estimate, UNIQUE (stamp, options, gpu));",

  "CREATE TABLE faults (gpu INTEGER NOT NULL, time_ms INTEGER NOT NULL, health TEXT, xid,"
  "  message TEXT);"
  "CREATE TABLE jobs (job INTEGER NOT NULL, begin_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,"
  "  state TEXT NOT NULL, gpus TEXT, pid, start_ticks, uid, user TEXT, label TEXT, workload TEXT,"
  "  peak, held, free, gpu_ms, busy_ms, idle_ms, was_told_idle, exit_status, grower_label TEXT,"
  "  grower_user TEXT, grower_uid, grower_pid, grew, baseline TEXT, UNIQUE (begin_ms, job));"
  "CREATE INDEX jobs_by_end ON jobs (end_ms);"
  "CREATE INDEX running_jobs ON jobs (end_ms) WHERE state = 'running';"
  "CREATE TABLE dropped_jobs (count INTEGER NOT NULL, from_ms INTEGER NOT NULL,"
  "  until_ms INTEGER NOT NULL);",
};
/* clang-format on */

gint64
spw_migrations_get_version (void)
{
  return G_N_ELEMENTS (steps);
}

static gboolean
run_steps (sqlite3 *db, GError **error)
{
  gint64 version;

  if (!spw_sql_run (spw_sql_prepare (db, error, "PRAGMA user_version", ""), &version, error))
    return FALSE;

  for (gint64 i = MAX (version, 0); i < spw_migrations_get_version (); i++)
    {
      g_autofree char *step =
          g_strdup_printf ("%s PRAGMA user_version = %d", steps[i], (int) i + 1);

      if (!spw_sql_exec (db, step, error))
        return FALSE;
    }

  return TRUE;
}

/* Takes all the steps that are due, or none. */
gboolean
spw_migrations_run (sqlite3 *db, GError **error)
{
  if (spw_sql_exec (db, "BEGIN IMMEDIATE", error) && run_steps (db, error) &&
      spw_sql_exec (db, "COMMIT", error))
    return TRUE;

  spw_sql_exec (db, "ROLLBACK", NULL);
  return FALSE;
}
