/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Deletes what has grown too old, without trusting a clock that has jumped. */

#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

#define KEPT_FOR_MS (30 * SPW_DAY_MS)
#define BEFORE_FREEZE_MS (10 * SPW_MINUTE_MS)
#define OF_ANY_GPU "gpu IN (SELECT key FROM gpus)"

/* A gap of over this in the record is either a time without Spillway or a wrong clock. */
#define GAP_MS (2 * SPW_DAY_MS)

/* How long the time after a gap must have lasted to be believed. A gap that would put everything
 * before it out of date takes a week's worth of recorded minutes instead. */
#define PROOF_MS SPW_HOUR_MS
#define PROOF_MINUTES (7 * 24 * 60)

/* Sets @is_in_gap to whether @time_ms lies in a gap, with minutes on both sides. */
static gboolean
check_gap (sqlite3 *db, gint64 time_ms, gboolean *is_in_gap, GError **error)
{
  static const char sql[] =
      "SELECT min((SELECT min(time_ms) FROM minutes WHERE gpu = key AND time_ms >= ?1)) - "
      "max((SELECT max(time_ms) FROM minutes WHERE gpu = key AND time_ms < ?1)) FROM gpus";
  gint64 span_ms;
  gboolean is_done =
      spw_sql_run (spw_sql_prepare (db, error, sql, "x", MAX (time_ms, 0)), &span_ms, error);

  *is_in_gap = span_ms > GAP_MS;
  return is_done;
}

/* Sets @is_trusted to whether ages may be judged by @now_ms. */
static gboolean
check_clock (sqlite3 *db, gint64 now_ms, gboolean *is_trusted, GError **error)
{
  static const char count[] =
      "SELECT max((SELECT count(*) FROM minutes WHERE gpu = key AND time_ms BETWEEN ?1 AND ?2)) FROM gpus";
  gboolean has_just_jumped, has_jumped_far;
  gint64 n_minutes = PROOF_MINUTES;

  if (!check_gap (db, now_ms - PROOF_MS, &has_just_jumped, error) ||
      !check_gap (db, now_ms - KEPT_FOR_MS, &has_jumped_far, error))
    return FALSE;
  if (has_jumped_far &&
      !spw_sql_run (spw_sql_prepare (db, error, count, "xx", now_ms - KEPT_FOR_MS, now_ms),
                    &n_minutes, error))
    return FALSE;

  *is_trusted = !has_just_jumped && n_minutes >= PROOF_MINUTES;
  return TRUE;
}

static gboolean
delete_samples (sqlite3 *db, gint64 from_ms, gint64 to_ms, GError **error)
{
  static const char sql[] =
      "DELETE FROM samples WHERE " OF_ANY_GPU " AND time_ms >= ? AND time_ms < ?";

  return from_ms >= to_ms ||
         spw_sql_run (spw_sql_prepare (db, error, sql, "xx", from_ms, to_ms), NULL, error);
}

/* Deletes the samples before @until_ms, apart from those that led up to a freeze. It goes by the
 * gaps between freezes, so that it never reads the samples that stay. */
static gboolean
prune_samples (sqlite3 *db, gint64 until_ms, GError **error)
{
  g_autoptr (sqlite3_stmt) freezes = spw_sql_prepare (
      db, error,
      "SELECT end_ms - end_ms % 60000 FROM episodes WHERE state = 'cut short' ORDER BY 1", "");
  GError *failure = NULL;
  gint64 from_ms = 0;

  if (freezes == NULL)
    return FALSE;

  while (spw_sql_next (freezes, &failure))
    {
      gint64 minute_ms = spw_sql_get_count (freezes, 0);

      if (!delete_samples (db, from_ms, MIN (minute_ms - BEFORE_FREEZE_MS, until_ms), error))
        return FALSE;
      from_ms = minute_ms + SPW_MINUTE_MS;
    }

  if (failure == NULL)
    return delete_samples (db, from_ms, until_ms, error);

  g_propagate_error (error, failure);
  return FALSE;
}

/* Whole minutes go at a time. Samples go by the plain clock, since their minutes remain. */
gboolean
spw_store_prune (sqlite3 *db, gint64 now_ms, GError **error)
{
  static const char *const by_age[] = {
    "DELETE FROM episodes WHERE end_ms < ?",
    "DELETE FROM remedies WHERE time_ms < ?",
    "DELETE FROM faults WHERE time_ms < ?",
    "DELETE FROM jobs WHERE end_ms < ?",
    "DELETE FROM dropped_jobs WHERE until_ms < ?",
    ("DELETE FROM minutes WHERE " OF_ANY_GPU " AND time_ms < ?"),
    "DELETE FROM labels WHERE used_on_day < ? / 86400000 - 1",
  };
  gint64 minute_ms = now_ms - now_ms % SPW_MINUTE_MS;
  gboolean is_trusted;

  if (!check_clock (db, minute_ms, &is_trusted, error))
    return FALSE;

  for (guint i = 0; is_trusted && i < G_N_ELEMENTS (by_age); i++)
    if (!spw_sql_run (spw_sql_prepare (db, error, by_age[i], "x", MAX (minute_ms - KEPT_FOR_MS, 0)),
                      NULL, error))
      return FALSE;

  return prune_samples (db, minute_ms - SPW_HOUR_MS, error);
}
