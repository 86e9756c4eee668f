/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of what models have asked for. */

#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"

/* The newest are kept, however old they are. */
#define MAX_LOADS "1000"

gboolean
spw_store_write_load (sqlite3 *db, const SpwLoad *load, GError **error)
{
  static const char sql[] =
      "REPLACE INTO loads (stamp, options, gpu, asked, estimate) VALUES (?, ?, ?, ?, ?)";

  return spw_sql_run (spw_sql_prepare (db, error, sql, "sssxx", load->stamp, load->options,
                                       load->gpu, load->asked, load->estimate),
                      NULL, error) &&
         spw_sql_exec (
             db,
             "DELETE FROM loads WHERE rowid NOT IN (SELECT rowid FROM loads ORDER BY rowid DESC LIMIT " MAX_LOADS
             ")",
             error);
}

/* Adds each SpwLoad to @loads. A store that has yet to be migrated has none. */
void
spw_store_read_loads (sqlite3 *db, GPtrArray *loads)
{
  g_autoptr (sqlite3_stmt) rows = spw_sql_prepare (
      db, NULL, "SELECT stamp, options, gpu, asked, estimate FROM loads LIMIT " MAX_LOADS, "");

  while (spw_sql_next (rows, NULL))
    g_ptr_array_add (loads, spw_load_copy (&(SpwLoad){ (char *) spw_sql_get_text (rows, 0),
                                                       (char *) spw_sql_get_text (rows, 1),
                                                       (char *) spw_sql_get_text (rows, 2),
                                                       spw_sql_get_count (rows, 3),
                                                       spw_sql_get_count (rows, 4) }));
}
