/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/store/spw-store-lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/platform/spw-lock.h"

enum
{
  BYTE_WRITER,
  BYTE_KEEPERS, /* shared by the writer and by those that wait */
};

static char *
get_path (const char *store_path)
{
  return g_strconcat (store_path, ".lock", NULL);
}

SpwTurn
spw_store_lock_take (SpwStoreLock *self, const char *store_path, GError **error)
{
  g_autofree char *path = get_path (store_path);

  if (self->fd >= 0 && spw_lock_is_deleted (self->fd))
    spw_store_lock_release (self);
  if (self->fd < 0 && (self->fd = spw_lock_open (path, error)) < 0)
    return SPW_TURN_FAILED;

  /* Only one that has found a writer shares the byte before it writes, so that two that start
   * together after a freeze do not each take the other for a witness. */
  if (!spw_lock_take (self->fd, BYTE_WRITER))
    {
      spw_lock_share (self->fd, BYTE_KEEPERS);
      self->has_waited = TRUE;
      return SPW_TURN_WAIT;
    }

  self->has_waited |= spw_lock_is_held_by_another (self->fd, BYTE_KEEPERS);
  spw_lock_share (self->fd, BYTE_KEEPERS);
  return self->has_waited ? SPW_TURN_HANDOVER : SPW_TURN_FIRST;
}

void
spw_store_lock_release (SpwStoreLock *self)
{
  if (self->fd >= 0)
    close (self->fd);
  *self = (SpwStoreLock) SPW_STORE_LOCK_INIT;
}

/* Whether any process writes the store, or waits to. It changes nothing. */
gboolean
spw_store_is_kept (const char *store_path)
{
  g_autofree char *path = get_path (store_path);
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  gboolean is_kept = fd >= 0 && spw_lock_is_held_by_another (fd, BYTE_KEEPERS);

  if (fd >= 0)
    close (fd);

  return is_kept;
}

/* Notes whether the writer has left in good order, as the lock file's size. That takes no space, so
 * it works on a full disk, where the store itself can no longer be told. */
void
spw_store_lock_set_left_cleanly (SpwStoreLock *self, gboolean has_left)
{
  if (self->fd >= 0 && (ftruncate (self->fd, has_left ? 1 : 0) != 0 || fsync (self->fd) != 0))
    g_debug ("Cannot note in the lock file how the writer has left");
}

gboolean
spw_store_was_left_cleanly (const char *store_path)
{
  g_autofree char *path = get_path (store_path);
  struct stat status;

  return stat (path, &status) == 0 && status.st_size > 0;
}
