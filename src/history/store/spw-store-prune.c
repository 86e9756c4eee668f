/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Deletes what has grown too old, without trusting a clock that has jumped. */

#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

#define KEPT_FOR_MS (30 * SPW_DAY_MS)
#define OF_ANY_GPU "gpu IN (SELECT key FROM gpus)"

/* A gap in the record is either a time without Spillway or a wrong clock. So the time after it
 * counts only once it has lasted, and must last longer where it would cost the whole store. */
static const struct
{
  gint64 gap_ms;
  gint64 proof_ms;
} jumps[] = {
  { 2 * SPW_DAY_MS, SPW_HOUR_MS },
  { KEPT_FOR_MS, 7 * SPW_DAY_MS },
};

/* Sets @trusted_ms to @now_ms, or to the time before a jump that is not proven yet. */
static gboolean
find_trusted_time (sqlite3 *db, gint64 now_ms, gint64 *trusted_ms, GError **error)
{
  static const char last_before[] =
      "SELECT max((SELECT max(time_ms) FROM minutes WHERE gpu = key AND time_ms <= ?)) FROM gpus";
  static const char first_after[] =
      "SELECT min((SELECT min(time_ms) FROM minutes WHERE gpu = key AND time_ms > ?)) FROM gpus";

  *trusted_ms = now_ms;
  for (guint i = 0; i < G_N_ELEMENTS (jumps); i++)
    {
      gint64 mark_ms = MAX (now_ms - jumps[i].proof_ms, 0), before_ms, after_ms;

      if (!spw_sql_run (spw_sql_prepare (db, error, last_before, "x", mark_ms), &before_ms,
                        error) ||
          !spw_sql_run (spw_sql_prepare (db, error, first_after, "x", mark_ms), &after_ms, error))
        return FALSE;

      if (spw_is_known (before_ms) && after_ms - before_ms > jumps[i].gap_ms)
        *trusted_ms = MIN (*trusted_ms, before_ms);
    }

  return TRUE;
}

/* Whole minutes go at a time. Samples go by the plain clock, since their minutes remain; but the
 * ten minutes before each of the last five freezes stay for as long as its episode does. */
gboolean
spw_store_prune (sqlite3 *db, gint64 now_ms, GError **error)
{
  static const char *const by_age[] = {
    "DELETE FROM episodes WHERE end_ms < ?",
    "DELETE FROM minutes WHERE " OF_ANY_GPU " AND time_ms < ?",
    "DELETE FROM labels WHERE used_on_day < ? / 86400000 - 1",
  };
  static const char old_samples[] =
      "DELETE FROM samples WHERE " OF_ANY_GPU " AND time_ms < ? AND NOT EXISTS (SELECT 1 FROM "
      "(SELECT end_ms FROM episodes WHERE state = 'cut short' ORDER BY end_ms DESC LIMIT 5) "
      "WHERE end_ms / 60000 - time_ms / 60000 BETWEEN 0 AND 10)";
  gint64 minute_ms = now_ms - now_ms % SPW_MINUTE_MS, trusted_ms;

  if (!find_trusted_time (db, minute_ms, &trusted_ms, error))
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (by_age); i++)
    if (!spw_sql_run (
            spw_sql_prepare (db, error, by_age[i], "x", MAX (trusted_ms - KEPT_FOR_MS, 0)), NULL,
            error))
      return FALSE;

  return spw_sql_run (
      spw_sql_prepare (db, error, old_samples, "x", MAX (minute_ms - SPW_HOUR_MS, 0)), NULL, error);
}
