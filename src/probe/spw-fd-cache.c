/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-fd-cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* In all threads together, and never more than a third of what the process may have open. */
#define MAX_HELD 320

typedef struct
{
  int fd; /* -1 until it has been read in two rounds in a row */
  guint round;
  gboolean is_plain; /* in a sysroot, where a file that was removed can still be read */
} File;

struct _SpwFdCache
{
  GHashTable *files; /* path → File */
  guint round;
  int max_held;
};

static GPrivate in_use;
static int n_held;

static void
release (File *file)
{
  if (file->fd < 0)
    return;

  close (file->fd);
  file->fd = -1;
  g_atomic_int_add (&n_held, -1);
}

static void
file_free (gpointer file)
{
  release (file);
  g_free (file);
}

SpwFdCache *
spw_fd_cache_new (void)
{
  SpwFdCache *self = g_new0 (SpwFdCache, 1);

  self->files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, file_free);
  self->max_held = (int) MIN (sysconf (_SC_OPEN_MAX) / 3, MAX_HELD);
  return self;
}

void
spw_fd_cache_free (SpwFdCache *self)
{
  g_hash_table_unref (self->files);
  g_free (self);
}

static gboolean
is_unused (gpointer path, gpointer file, gpointer self)
{
  return ((File *) file)->round != ((SpwFdCache *) self)->round;
}

/* Closes what was not read in the last round. Until this one ends, the calling thread's reads go
 * through @self. Outside a round nothing is held. */
void
spw_fd_cache_begin_round (SpwFdCache *self)
{
  g_hash_table_foreach_remove (self->files, is_unused, self);
  self->round++;
  g_private_set (&in_use, self);
}

void
spw_fd_cache_end_round (void)
{
  g_private_set (&in_use, NULL);
}

static gssize
read_held (File *file, char *buffer, gsize size)
{
  struct stat status;

  if (file->is_plain && (fstat (file->fd, &status) != 0 || status.st_nlink == 0))
    return -1;

  return TEMP_FAILURE_RETRY (pread (file->fd, buffer, size, 0));
}

/* Returns FALSE if @fd is not taken. */
static gboolean
hold (SpwFdCache *self, File *file, const char *path, int fd)
{
  struct statfs filesystem;
  struct stat status;

  if (self == NULL || g_atomic_int_get (&n_held) >= self->max_held)
    return FALSE;
  if (file == NULL)
    g_hash_table_insert (self->files, g_strdup (path),
                         g_memdup2 (&(File){ -1, self->round }, sizeof (File)));
  if (file == NULL || fstat (fd, &status) != 0 || !S_ISREG (status.st_mode) ||
      fstatfs (fd, &filesystem) != 0)
    return FALSE;

  g_atomic_int_inc (&n_held);
  file->fd = fd;
  file->is_plain = filesystem.f_type != PROC_SUPER_MAGIC && filesystem.f_type != SYSFS_MAGIC;
  return TRUE;
}

/* One read from the start of @path. Returns the length, or -1 with errno set. */
gssize
spw_fd_cache_read (const char *path, char *buffer, gsize size)
{
  SpwFdCache *self = g_private_get (&in_use);
  File *file = self != NULL ? g_hash_table_lookup (self->files, path) : NULL;
  gssize length = file != NULL && file->fd >= 0 ? read_held (file, buffer, size) : -1;
  int fd, saved_errno;

  if (file != NULL)
    file->round = self->round;
  if (length >= 0)
    return length;

  /* The device or the process may have gone, and another have taken its name. */
  if (file != NULL)
    release (file);

  fd = open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0)
    return -1;

  length = TEMP_FAILURE_RETRY (read (fd, buffer, size));
  saved_errno = errno;
  if (length < 0 || !hold (self, file, path, fd))
    close (fd);

  errno = saved_errno;
  return length;
}
