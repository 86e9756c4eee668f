/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of the faults that GPUs have reported. */

#include "base/spw-text.h"
#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

/* Damage that lasts is found again by each new watcher, and is stored once a day. */
gboolean
spw_store_write_fault (sqlite3 *db, const char *gpu_id, const SpwFault *fault, GError **error)
{
  static const char sql[] =
      "INSERT INTO faults (gpu, time_ms, health, xid, message) SELECT key, ?2, ?3, ?4, ?5 FROM gpus WHERE id = ?1 "
      "AND (?4 > 0 OR NOT EXISTS (SELECT 1 FROM faults WHERE gpu = key AND message = ?5 AND time_ms > ?2 - 86400000))";

  return spw_sql_run (spw_sql_prepare (db, error, sql, "sxsxs", gpu_id, fault->time_ms,
                                       fault->health, fault->xid, fault->message),
                      NULL, error);
}

/* Adds those of the GPU whose key is @gpu to @range. */
void
spw_store_read_faults (sqlite3 *db, gint64 gpu, SpwHistoryRange *range, GError **error)
{
  static const char sql[] =
      "SELECT time_ms, health, xid, coalesce(message, '') FROM faults "
      "WHERE gpu = ? AND time_ms BETWEEN ? AND ? ORDER BY time_ms DESC, rowid DESC";
  g_autoptr (sqlite3_stmt) rows =
      spw_sql_prepare (db, error, sql, "xxx", gpu, MAX (range->from_ms, 0), range->to_ms);

  while (spw_sql_next (rows, error))
    {
      SpwFault *fault = spw_fault_new ();

      fault->time_ms = spw_sql_get_count (rows, 0);
      fault->health = spw_text_clean (spw_sql_get_text (rows, 1), SPW_LABEL_MAX);
      fault->xid = spw_sql_get_count (rows, 2);
      fault->message = spw_text_clean (spw_sql_get_text (rows, 3), SPW_TEXT_MAX);
      g_ptr_array_add (range->faults, fault);
    }
}
