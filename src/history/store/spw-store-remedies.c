/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of what the guard has done. */

#include "base/spw-text.h"
#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

gboolean
spw_store_write_remedy (sqlite3 *db, const SpwRemedy *remedy, GError **error)
{
  static const char sql[] =
      "INSERT INTO remedies (gpu, time_ms, remedy, pid, label, size, dry_run, reason) "
      "SELECT key, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM gpus WHERE id = ?1";

  return spw_sql_run (spw_sql_prepare (db, error, sql, "sxsxsxxs", remedy->device_id,
                                       remedy->time_ms, spw_remedy_kind_to_string (remedy->kind),
                                       remedy->pid, remedy->label, remedy->size,
                                       (gint64) remedy->is_dry_run, remedy->reason),
                      NULL, error);
}

/* Adds those of the GPU whose key is @gpu to @range. Their causes are kept only in words. */
void
spw_store_read_remedies (sqlite3 *db, gint64 gpu, SpwHistoryRange *range, GError **error)
{
  static const char sql[] =
      "SELECT remedy, time_ms, pid, coalesce(label, ''), size, dry_run, coalesce(reason, '') FROM remedies "
      "WHERE gpu = ? AND time_ms BETWEEN ? AND ? ORDER BY time_ms DESC, rowid DESC";
  g_autoptr (sqlite3_stmt) rows =
      spw_sql_prepare (db, error, sql, "xxx", gpu, MAX (range->from_ms, 0), range->to_ms);

  while (spw_sql_next (rows, error))
    {
      SpwRemedy *remedy = spw_remedy_new (spw_remedy_kind_from_string (spw_sql_get_text (rows, 0)),
                                          SPW_CAUSE_SQUEEZE, range->gpu_id);

      remedy->time_ms = spw_sql_get_count (rows, 1);
      remedy->pid = spw_sql_get_count (rows, 2);
      remedy->label = spw_text_clean (spw_sql_get_text (rows, 3), SPW_TEXT_MAX);
      remedy->size = spw_sql_get_count (rows, 4);
      remedy->is_dry_run = spw_sql_get_count (rows, 5) > 0;
      remedy->reason = spw_text_clean (spw_sql_get_text (rows, 6), SPW_TEXT_MAX);
      g_ptr_array_add (range->remedies, remedy);
    }
}
