/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/store/spw-sql.h"

#include <gio/gio.h>

#include "base/spw-reading.h"

/* SQLITE_ERROR is a fault in our own statement, and no reason to set the user's file aside. */
static GIOErrorEnum
translate_code (int code)
{
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    return G_IO_ERROR_INVALID_DATA;

  return code == SQLITE_BUSY ? G_IO_ERROR_BUSY : G_IO_ERROR_FAILED;
}

/* Returns whether @code is one of success. */
gboolean
spw_sql_check (sqlite3 *db, int code, GError **error)
{
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
    return TRUE;

  g_debug ("SQLite gives error %d: %s", code, sqlite3_errmsg (db));
  g_set_error_literal (error, G_IO_ERROR, translate_code (code),
                       code == SQLITE_FULL ? g_strerror (ENOSPC) : sqlite3_errmsg (db));
  return FALSE;
}

gboolean
spw_sql_exec (sqlite3 *db, const char *script, GError **error)
{
  return spw_sql_check (db, sqlite3_exec (db, script, NULL, NULL, NULL), error);
}

void
spw_sql_bind_count (sqlite3_stmt *statement, int index, gint64 value)
{
  if (spw_is_known (value))
    sqlite3_bind_int64 (statement, index, value);
  else
    sqlite3_bind_null (statement, index);
}

/* Binds an argument for each letter of @types: "x" for a gint64 that can be unknown, "s" for a text
 * that can be NULL. */
sqlite3_stmt *
spw_sql_prepare (sqlite3 *db, GError **error, const char *sql, const char *types, ...)
{
  sqlite3_stmt *statement = NULL;
  va_list arguments;

  if (!spw_sql_check (db, sqlite3_prepare_v2 (db, sql, -1, &statement, NULL), error))
    return NULL;

  va_start (arguments, types);
  for (int i = 0; types[i] != '\0'; i++)
    if (types[i] == 'x')
      spw_sql_bind_count (statement, i + 1, va_arg (arguments, gint64));
    else
      sqlite3_bind_text (statement, i + 1, g_strdup (va_arg (arguments, const char *)), -1, g_free);
  va_end (arguments);

  return statement;
}

/* Steps to the next row of @statement, which may be NULL. At the end, @error tells if it failed. */
gboolean
spw_sql_next (sqlite3_stmt *statement, GError **error)
{
  int code = statement != NULL ? sqlite3_step (statement) : SQLITE_DONE;

  return code == SQLITE_ROW ||
         (code != SQLITE_DONE && spw_sql_check (sqlite3_db_handle (statement), code, error));
}

gint64
spw_sql_get_count (sqlite3_stmt *statement, int column)
{
  sqlite3_value *value = sqlite3_column_value (statement, column);

  return sqlite3_value_type (value) == SQLITE_INTEGER
             ? CLAMP (sqlite3_value_int64 (value), SPW_UNKNOWN, SPW_SIZE_MAX)
             : SPW_UNKNOWN;
}

const char *
spw_sql_get_text (sqlite3_stmt *statement, int column)
{
  return (const char *) sqlite3_column_text (statement, column);
}

/* Runs and frees @statement, which is NULL if preparing it failed. Sets @first, which may be NULL,
 * to the first value that it gives. */
gboolean
spw_sql_run (sqlite3_stmt *statement, gint64 *first, GError **error)
{
  g_autoptr (sqlite3_stmt) owned = statement;
  int code = owned != NULL ? sqlite3_step (owned) : SQLITE_MISUSE;

  if (first != NULL)
    *first = code == SQLITE_ROW ? spw_sql_get_count (owned, 0) : SPW_UNKNOWN;

  return owned != NULL && spw_sql_check (sqlite3_db_handle (owned), code, error);
}
