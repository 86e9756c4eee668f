/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/store/spw-store-lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/platform/spw-lock.h"

#define WRITER_BYTE 1

static char *
get_path (const char *store_path)
{
  return g_strconcat (store_path, ".lock", NULL);
}

/* Notes whether the writer has left in good order, as the file's size. That takes no space, so it
 * works on a full disk, where the store itself can no longer be told. */
static void
set_left_cleanly (int fd, gboolean has_left)
{
  if (ftruncate (fd, has_left ? 1 : 0) != 0 || fsync (fd) != 0)
    g_debug ("Cannot note in the lock file how the writer has left");
}

/* A writer that is stopped keeps its lock, so its file is replaced. It sees that when it wakes. */
int
spw_store_lock_take (const char *store_path, GError **error)
{
  g_autofree char *path = get_path (store_path);
  int fd;

  if (spw_store_is_kept (store_path))
    unlink (path);

  fd = spw_lock_open (path, error);
  if (fd < 0)
    return -1;

  spw_lock_take (fd, WRITER_BYTE);
  set_left_cleanly (fd, FALSE);
  return fd;
}

/* Takes @fd. */
void
spw_store_lock_release (int fd)
{
  set_left_cleanly (fd, TRUE);
  close (fd);
}

/* Whether any process writes the store. It changes nothing. */
gboolean
spw_store_is_kept (const char *store_path)
{
  g_autofree char *path = get_path (store_path);
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  gboolean is_kept = fd >= 0 && spw_lock_is_held_by_another (fd, WRITER_BYTE);

  if (fd >= 0)
    close (fd);

  return is_kept;
}

gboolean
spw_store_was_left_cleanly (const char *store_path)
{
  g_autofree char *path = get_path (store_path);
  struct stat status;

  return stat (path, &status) == 0 && status.st_size > 0;
}
