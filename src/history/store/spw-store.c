/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/store/spw-store.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/platform/spw-lock.h"
#include "history/store/spw-migrations.h"
#include "history/store/spw-sql.h"

#define BUSY_TIMEOUT_MS 2000
#define ASIDE ".aside-"

/* Fails unless the file is blank or a store that we know. It only reads, so that a file that is not
 * ours to write stays as it is. It asks in one statement, because a writer may be making the store.
 */
static gboolean
check_version (sqlite3 *db, gboolean *is_blank, GError **error)
{
  g_autoptr (sqlite3_stmt) row =
      spw_sql_prepare (db, error,
                       "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                       "FROM pragma_application_id, pragma_user_version",
                       "");
  gint64 id, version, n_tables;

  if (!spw_sql_next (row, error))
    return FALSE;

  id = spw_sql_get_count (row, 0);
  version = spw_sql_get_count (row, 1);
  n_tables = spw_sql_get_count (row, 2);
  *is_blank = n_tables == 0 && version == 0;
  if (version > spw_migrations_get_version ())
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("it was written by a newer version of Spillway"));
  else if (!*is_blank && (id != SPW_STORE_APPLICATION_ID || version < 1))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         _ ("it is not a history of Spillway’s"));
  else
    return TRUE;

  return FALSE;
}

static gboolean
check_integrity (sqlite3 *db, GError **error)
{
  static const char sql[] = "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'";
  gint64 n_faults;

  if (!spw_sql_run (spw_sql_prepare (db, error, sql, ""), &n_faults, error))
    return FALSE;

  if (n_faults > 0)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("it is damaged"));

  return n_faults == 0;
}

static sqlite3 *
connect_to (const char *path, int flags, const char *first_sql, gboolean *is_blank, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  int code = sqlite3_open_v2 (path, &db, flags | SQLITE_OPEN_NOMUTEX, NULL);

  if (!spw_sql_check (db, code, error))
    return NULL;

  sqlite3_busy_timeout (db, BUSY_TIMEOUT_MS);
  sqlite3_db_config (db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  if (!spw_sql_exec (db, first_sql, error) || !check_version (db, is_blank, error))
    return NULL;

  return g_steal_pointer (&db);
}

/* Makes the file for this user alone. SQLite gives its other files the same mode. */
static gboolean
create_privately (const char *path, GError **error)
{
  int fd = spw_lock_open (path, error);

  if (fd < 0)
    return FALSE;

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

  db = connect_to (path != NULL ? path : ":memory:", SQLITE_OPEN_READWRITE, "", &is_blank, error);
  if (db == NULL || !check_integrity (db, error) || !spw_sql_exec (db, settings, error) ||
      !spw_migrations_run (db, error))
    return NULL;

  sqlite3_db_config (db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
  return g_steal_pointer (&db);
}

/* Reading a store in WAL mode needs two files beside it, which a full or read-only disk refuses.
 * Nobody writes there either, so it can be read without locks, and with its index in memory. */
static sqlite3 *
connect_without_writing (const char *path, gboolean *is_blank)
{
  g_autofree char *log = g_strconcat (path, "-wal", NULL);
  g_autofree char *escaped = g_uri_escape_string (path, "/", FALSE);
  g_autofree char *uri =
      g_strdup_printf ("file:%s?%s", escaped,
                       g_file_test (log, G_FILE_TEST_EXISTS) ? "vfs=unix-none" : "immutable=1");

  return connect_to (uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, "PRAGMA locking_mode = EXCLUSIVE",
                     is_blank, NULL);
}

/* Where there is no history yet, gives an empty one. */
sqlite3 *
spw_store_open_to_read (const char *path, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  g_autoptr (GError) failure = NULL;
  gboolean is_blank = TRUE;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return spw_store_open (NULL, error);

  db = connect_to (path, SQLITE_OPEN_READONLY, "", &is_blank, &failure);
  if (db == NULL && (failure->code == G_IO_ERROR_FAILED || failure->code == G_IO_ERROR_BUSY))
    db = connect_without_writing (path, &is_blank);
  if (db == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }

  return is_blank ? spw_store_open (NULL, error) : g_steal_pointer (&db);
}

/* Whether its file has been deleted or replaced, so that nobody will see what is written. */
gboolean
spw_store_has_gone (sqlite3 *db)
{
  int has_moved = FALSE;

  sqlite3_file_control (db, NULL, SQLITE_FCNTL_HAS_MOVED, &has_moved);
  return has_moved;
}

static gboolean
write_copy (const char *path, const char *copy)
{
  gboolean is_blank;
  g_autoptr (sqlite3) db = connect_to (path, SQLITE_OPEN_READONLY, "", &is_blank, NULL);
  int fd = db != NULL ? spw_lock_open (copy, NULL) : -1;
  gboolean is_written =
      fd >= 0 && ftruncate (fd, 0) == 0 &&
      spw_sql_run (spw_sql_prepare (db, NULL, "VACUUM INTO ?", "s", copy), NULL, NULL) &&
      fsync (fd) == 0;

  if (fd >= 0)
    close (fd);

  return is_written;
}

/* Puts a copy in the place of a store that the caller has closed. That frees it from a watcher that
 * was stopped in the middle of a transaction, and keeps the old file locked. */
gboolean
spw_store_replace_with_copy (const char *path)
{
  g_autofree char *real = realpath (path, NULL);
  g_autofree char *copy = g_strconcat (real != NULL ? real : path, ".copy", NULL);
  g_autofree char *log = g_strconcat (real, "-wal", NULL);
  g_autofree char *index = g_strconcat (real, "-shm", NULL);

  if (real == NULL || !write_copy (real, copy))
    {
      g_unlink (copy);
      return FALSE;
    }

  /* The old log must never be applied to the copy. */
  g_unlink (index);
  g_unlink (log);
  return g_rename (copy, real) == 0;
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
      new_path = g_strdup_printf ("%s" ASIDE "%u", path, number);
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

/* Deletes all that spw_store_set_aside() has left beside @path. */
gboolean
spw_store_delete_asides (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *prefix = g_strconcat (path, ASIDE, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, error);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *file = g_build_filename (folder, name, NULL);

      if (g_str_has_prefix (file, prefix) && g_unlink (file) != 0)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror (errno));
          return FALSE;
        }
    }

  return dir != NULL;
}
