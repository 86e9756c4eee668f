/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/store/spw-store.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "history/store/spw-sql.h"

#define VERSION_OF_SCHEMA 1
#define APPLICATION_ID 0x53707779 /* "Spwy" */
#define BUSY_TIMEOUT_MS 2000

/* In the order of spw_bucket_fields, and then the holders. */
#define BUCKET_COLUMNS                                                                             \
  "(gpu INTEGER NOT NULL, time_ms INTEGER NOT NULL, span_ms, samples, severity, capacity, low, "   \
  "critical, free_min, spilled_max, used_min, used_mean, used_max, gtt_min, gtt_mean, gtt_max, "   \
  "busy_min, busy_mean, busy_max, holder_1, size_1, holder_2, size_2, holder_3, size_3, "          \
  "holder_4, size_4, holder_5, size_5, PRIMARY KEY (gpu, time_ms)) WITHOUT ROWID;"

/* clang-format off */
static const char schema[] =
  "BEGIN IMMEDIATE;"
  "CREATE TABLE IF NOT EXISTS gpus (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT);"
  "CREATE TABLE IF NOT EXISTS labels (key INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE,"
  "  used_on_day INTEGER NOT NULL);"
  "CREATE TABLE IF NOT EXISTS samples " BUCKET_COLUMNS
  "CREATE TABLE IF NOT EXISTS minutes " BUCKET_COLUMNS
  "CREATE TABLE IF NOT EXISTS episodes (gpu INTEGER NOT NULL, begin_ms INTEGER NOT NULL,"
  "  end_ms INTEGER NOT NULL, severity, free_min, holder TEXT, state TEXT NOT NULL);"
  "CREATE INDEX IF NOT EXISTS episodes_by_state ON episodes (state, gpu);"
  "PRAGMA application_id = " G_STRINGIFY (APPLICATION_ID) ";"
  "PRAGMA user_version = " G_STRINGIFY (VERSION_OF_SCHEMA) ";"
  "COMMIT;";
/* clang-format on */

char *
spw_store_get_default_path (void)
{
  return g_build_filename (g_get_user_state_dir (), "spillway", "history.db", NULL);
}

static gboolean
ask (sqlite3 *db, const char *sql, gint64 *answer, GError **error)
{
  return spw_sql_run (spw_sql_prepare (db, error, sql, ""), answer, error);
}

/* It only reads, so that a file that is not ours to write stays as it is. */
static gboolean
check_version (sqlite3 *db, gboolean *is_blank, GError **error)
{
  gint64 id, version, n_tables;

  if (!ask (db, "PRAGMA application_id", &id, error) ||
      !ask (db, "PRAGMA user_version", &version, error) ||
      !ask (db, "SELECT count(*) FROM sqlite_master", &n_tables, error))
    return FALSE;

  *is_blank = n_tables == 0 && version == 0;
  if (version > VERSION_OF_SCHEMA)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("it was written by a newer version of Spillway"));
  else if (!*is_blank && (id != APPLICATION_ID || version < 1))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         _ ("it is not a history of Spillway’s"));
  else
    return TRUE;

  return FALSE;
}

static gboolean
check_integrity (sqlite3 *db, GError **error)
{
  gint64 n_faults;

  if (!ask (db, "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'", &n_faults,
            error))
    return FALSE;

  if (n_faults > 0)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("it is damaged"));

  return n_faults == 0;
}

static sqlite3 *
connect_to (const char *path, int flags, gboolean *is_blank, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  int code = sqlite3_open_v2 (path, &db, flags | SQLITE_OPEN_NOMUTEX, NULL);

  if (!spw_sql_check (db, code, error))
    return NULL;

  sqlite3_busy_timeout (db, BUSY_TIMEOUT_MS);
  sqlite3_db_config (db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  return check_version (db, is_blank, error) ? g_steal_pointer (&db) : NULL;
}

/* SQLite gives its other files the mode of this one. */
static gboolean
create_privately (const char *path, GError **error)
{
  g_autofree char *dir = g_path_get_dirname (path);
  int fd =
      g_mkdir_with_parents (dir, 0700) == 0 ? open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

  if (fd < 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror (errno));
      return FALSE;
    }

  fchmod (fd, 0600);
  close (fd);
  return TRUE;
}

/* With NULL for @path the store is in memory. Each commit is durable. */
sqlite3 *
spw_store_open (const char *path, GError **error)
{
  static const char settings[] =
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -256;"
      "PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = ON;";
  g_autoptr (sqlite3) db = NULL;
  gboolean is_blank;

  if (path != NULL && !create_privately (path, error))
    return NULL;

  db = connect_to (path != NULL ? path : ":memory:", SQLITE_OPEN_READWRITE, &is_blank, error);
  if (db == NULL || !check_integrity (db, error) || !spw_sql_exec (db, settings, error) ||
      (is_blank && !spw_sql_exec (db, schema, error)))
    return NULL;

  sqlite3_db_config (db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
  return g_steal_pointer (&db);
}

/* Where there is no history yet, gives an empty one. */
sqlite3 *
spw_store_open_to_read (const char *path, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  gboolean is_blank = TRUE;

  if (g_file_test (path, G_FILE_TEST_EXISTS) &&
      (db = connect_to (path, SQLITE_OPEN_READONLY, &is_blank, error)) == NULL)
    return NULL;

  return is_blank ? spw_store_open (NULL, error) : g_steal_pointer (&db);
}

/* Moves the files of a closed store to a name that is free, and returns that. */
char *
spw_store_set_aside (const char *path, GError **error)
{
  static const char *const endings[] = { "-wal", "-shm", "" };
  g_autofree char *new_path = NULL;

  for (guint number = 1; new_path == NULL || g_file_test (new_path, G_FILE_TEST_EXISTS); number++)
    {
      g_free (new_path);
      new_path = g_strdup_printf ("%s.aside-%u", path, number);
    }

  for (guint i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      g_autofree char *from = g_strconcat (path, endings[i], NULL);
      g_autofree char *to = g_strconcat (new_path, endings[i], NULL);

      if (g_rename (from, to) != 0 && errno != ENOENT)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror (errno));
          return NULL;
        }
    }

  return g_steal_pointer (&new_path);
}
