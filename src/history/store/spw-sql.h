/* SPDX-License-Identifier: GPL-3.0-or-later */

/* SQLite with GError. A damaged database is G_IO_ERROR_INVALID_DATA. */

#pragma once

#include <glib.h>
#include <sqlite3.h>

/* Those of the tables "samples" and "minutes" after "gpu": spw_bucket_fields, then the holders. */
#define SPW_BUCKET_COLUMNS                                                                         \
  "time_ms, span_ms, samples, severity, capacity, low, critical, free_min, spilled_max, "          \
  "used_min, used_mean, used_max, gtt_min, gtt_mean, gtt_max, busy_min, busy_mean, busy_max, "     \
  "holder_1, size_1, holder_2, size_2, holder_3, size_3, holder_4, size_4, holder_5, size_5"

gboolean spw_sql_check (sqlite3 *db, int code, GError **error);
gboolean spw_sql_exec (sqlite3 *db, const char *script, GError **error);
void spw_sql_bind_count (sqlite3_stmt *statement, int index, gint64 value);
sqlite3_stmt *
spw_sql_prepare (sqlite3 *db, GError **error, const char *sql, const char *types, ...);
gboolean spw_sql_next (sqlite3_stmt *statement, GError **error);
gint64 spw_sql_get_count (sqlite3_stmt *statement, int column);
const char *spw_sql_get_text (sqlite3_stmt *statement, int column);
gboolean spw_sql_run (sqlite3_stmt *statement, gint64 *first, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)
