/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-fd-table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "probe/spw-file.h"

#define DRM_MAJOR 226
#define ACCEL_MAJOR 261

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DIR, closedir)

/* The link's text is looked at first, since stat() on any descriptor can hang on a dead mount. */
static gboolean
identify_node (const SpwProcfs *procfs,
               int dir_fd,
               const char *name,
               const char *target,
               SpwNode *node)
{
  const char *folder = strstr (target, "/dri/");
  struct stat status;

  if (folder == NULL)
    folder = strstr (target, "/accel/");
  if (folder == NULL)
    return FALSE;

  g_strlcpy (node->name, strrchr (target, '/') + 1, sizeof node->name);
  if (!procfs->is_real)
    return TRUE;

  if (fstatat (dir_fd, name, &status, 0) != 0 || !S_ISCHR (status.st_mode))
    return FALSE;
  node->number = status.st_rdev;

  return major (status.st_rdev) == DRM_MAJOR || major (status.st_rdev) == ACCEL_MAJOR;
}

/* Returns the number of descriptors, or -1 with errno set. */
static int
scan_thread (const SpwProcfs *procfs, int pid, int tid, GArray *found)
{
  g_autofree char *path = pid == tid ? g_strdup_printf ("%s/%d/fd", procfs->dir, pid)
                                     : g_strdup_printf ("%s/%d/task/%d/fd", procfs->dir, pid, tid);
  g_autoptr (DIR) dir = opendir (path);
  const struct dirent *entry;
  int count = 0;

  if (dir == NULL)
    return -1;

  while ((entry = readdir (dir)) != NULL)
    {
      gint64 number = spw_name_get_number (entry->d_name, "");
      SpwNodeFd fd = { pid, tid, (int) MIN (number, G_MAXINT) };
      char target[PATH_MAX];
      gssize length;

      if (!spw_is_known (number))
        continue;

      /* A process with more privileges than its user's can be listed but not read. */
      length = readlinkat (dirfd (dir), entry->d_name, target, sizeof target - 1);
      if (length < 0 && errno == EACCES)
        return -1;

      count++;
      target[MAX (length, 0)] = '\0';
      if (identify_node (procfs, dirfd (dir), entry->d_name, target, &fd.node))
        g_array_append_val (found, fd);
    }

  return count;
}

/* Once the main thread has exited, the descriptors are listed only under the others. */
static int
scan_other_threads (const SpwProcfs *procfs, int pid, GArray *found)
{
  g_autofree char *dir = g_strdup_printf ("%s/%d/task", procfs->dir, pid);
  g_auto (GStrv) names = spw_file_list (dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 tid = spw_name_get_number (names[i], "");

      if (tid > 0 && tid != pid)
        return scan_thread (procfs, pid, (int) tid, found);
    }

  return 0;
}

/* Appends a SpwNodeFd to @found for each node. Returns FALSE if the process could hold one and
 * may not be read. One that has gone simply holds none. */
gboolean
spw_fd_table_scan (const SpwProcfs *procfs, int pid, GArray *found)
{
  int count = scan_thread (procfs, pid, pid, found);
  SpwProcStat stat;

  if (count > 0 || (count < 0 && errno != EACCES && errno != EPERM))
    return TRUE;

  spw_procfs_read_stat (procfs, pid, &stat);
  if (stat.is_zombie)
    return scan_other_threads (procfs, pid, found) >= 0;

  return count == 0 || stat.is_kernel_thread;
}

/* The descriptor's fdinfo, as a path below /proc. */
void
spw_node_fd_format_info_path (const SpwNodeFd *self, char *buffer, gsize size)
{
  if (self->tid == self->pid)
    g_snprintf (buffer, size, "%d/fdinfo/%d", self->pid, self->fd);
  else
    g_snprintf (buffer, size, "%d/task/%d/fdinfo/%d", self->pid, self->tid, self->fd);
}
