/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-read-log.h"

static GMutex lock;
static GHashTable *notes;

void
spw_read_log_start (void)
{
  g_atomic_pointer_set (&notes, g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify) g_bytes_unref));
}

/* With NULL for @content, only that @dir/@name is there mattered. @name may be NULL. */
void
spw_read_log_note (const char *dir, const char *name, const char *content, gsize length)
{
  g_autoptr (GMutexLocker) locker =
      g_atomic_pointer_get (&notes) != NULL ? g_mutex_locker_new (&lock) : NULL;
  g_autofree char *path =
      locker != NULL && notes != NULL ? g_build_filename (dir, name, NULL) : NULL;

  if (path != NULL && (content != NULL || !g_hash_table_contains (notes, path)))
    g_hash_table_insert (notes, g_steal_pointer (&path),
                         content != NULL ? g_bytes_new (content, length) : NULL);
}

/* Returns a map from each path to the GBytes last read from it, or to NULL. */
GHashTable *
spw_read_log_finish (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return g_atomic_pointer_exchange (&notes, NULL);
}
