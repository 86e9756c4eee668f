/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/platform/spw-lock.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

/* Makes the file and its folder if need be, for this user alone. */
int
spw_lock_open (const char *path, GError **error)
{
  g_autofree char *dir = g_path_get_dirname (path);
  int fd = -1;

  if (g_mkdir_with_parents (dir, 0700) == 0)
    fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror (errno));

  return fd;
}

static int
set_lock (int fd, gint64 byte, short type)
{
  return fcntl (fd, F_OFD_SETLK, &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 });
}

/* Returns FALSE if another has it. Where locks do not work at all, everybody gets it. */
gboolean
spw_lock_take (int fd, gint64 byte)
{
  return set_lock (fd, byte, F_WRLCK) == 0 || (errno != EAGAIN && errno != EACCES);
}

void
spw_lock_release (int fd, gint64 byte)
{
  set_lock (fd, byte, F_UNLCK);
}

gboolean
spw_lock_is_held_by_another (int fd, gint64 byte)
{
  struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

  return fcntl (fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Whether the file has been deleted, so that its locks keep nobody out any more. */
gboolean
spw_lock_is_deleted (int fd)
{
  struct stat status;

  return fstat (fd, &status) == 0 && status.st_nlink == 0;
}
