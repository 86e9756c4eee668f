/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells whether a store could be written, without SQLite: even reading one through that can leave
 * files beside it. */

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "history/store/spw-migrations.h"
#include "history/store/spw-store.h"

#define LEAST_ROOM (8 * SPW_MIB)

/* How a database's file begins. Numbers are big-endian. */
typedef struct
{
  char magic[16];
  char unused[44];
  guint32 user_version;
  guint32 vacuum_mode;
  guint32 application_id;
} Header;

static gboolean
fail (GError **error, GIOErrorEnum code, const char *message)
{
  g_set_error_literal (error, G_IO_ERROR, code, message);
  return FALSE;
}

/* A store that is new has its numbers only in its log so far, and zeros here. */
static gboolean
check_header (const char *path, GError **error)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  Header header = { 0 };
  gssize length = fd >= 0 ? read (fd, &header, sizeof header) : 0;
  guint32 id = GUINT32_FROM_BE (header.application_id);

  if (fd >= 0)
    close (fd);
  if (length == 0)
    return TRUE;

  if (memcmp (header.magic, "SQLite format 3", sizeof header.magic) != 0 ||
      (id != 0 && id != SPW_STORE_APPLICATION_ID))
    return fail (error, G_IO_ERROR_INVALID_DATA, _ ("it is not a history of Spillway’s"));
  if (GUINT32_FROM_BE (header.user_version) > spw_migrations_get_version ())
    return fail (error, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("it was written by a newer version of Spillway"));

  return TRUE;
}

/* @path, or the nearest folder above it that exists. */
static char *
find_existing (const char *path)
{
  char *existing = g_strdup (path);

  while (!g_file_test (existing, G_FILE_TEST_EXISTS) && strlen (existing) > 1)
    {
      g_autofree char *child = existing;

      existing = g_path_get_dirname (child);
    }

  return existing;
}

/* Fails as opening would, with G_IO_ERROR_FAILED for a folder or disk that takes nothing. */
gboolean
spw_store_inspect (const char *path, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *folder = find_existing (parent);
  struct statvfs disk;

  if (!g_file_test (folder, G_FILE_TEST_IS_DIR))
    return fail (error, G_IO_ERROR_FAILED, g_strerror (ENOTDIR));
  if (access (folder, W_OK) != 0 || (access (path, R_OK | W_OK) != 0 && errno != ENOENT))
    return fail (error, G_IO_ERROR_FAILED, g_strerror (errno));
  if (statvfs (folder, &disk) == 0 && disk.f_blocks > 0 &&
      disk.f_bavail * disk.f_frsize < (guint64) LEAST_ROOM)
    return fail (error, G_IO_ERROR_FAILED, g_strerror (ENOSPC));

  return check_header (path, error);
}
