/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-fd-table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/spw-fields.h"
#include "base/spw-text.h"
#include "probe/spw-file.h"

#define MAX_HOLES 8
#define MAX_DEVICES 256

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

  return major (status.st_rdev) == SPW_DRM_MAJOR || major (status.st_rdev) == SPW_ACCEL_MAJOR;
}

/* Returns 1 for a descriptor, 0 if there is none of that number, or -1 if it may not be read: a
 * process with more privileges than its user's can be listed but not read. */
static int
check_fd (const SpwProcfs *procfs, int dir_fd, const char *name, SpwNodeFd *fd, GArray **found)
{
  char target[PATH_MAX];
  gssize length = readlinkat (dir_fd, name, target, sizeof target - 1);

  if (length < 0)
    return errno == EACCES ? -1 : errno != ENOENT;

  target[length] = '\0';
  if (identify_node (procfs, dir_fd, name, target, &fd->node))
    {
      if (*found == NULL)
        *found = g_array_new (FALSE, FALSE, sizeof (SpwNodeFd));
      g_array_append_val (*found, *fd);
    }

  return 1;
}

/* Most tables have few holes, so trying the numbers in turn saves listing them. Returns how many it
 * found before it had @n_fds or met too many holes, or -1; sets @next to where it stopped. */
static int
try_numbers (const SpwProcfs *procfs,
             int dir_fd,
             SpwNodeFd fd,
             gint64 n_fds,
             int *next,
             GArray **found)
{
  int count = 0;

  for (*next = 0; count < n_fds && *next - count < MAX_HOLES; ++*next)
    {
      char name[SPW_DIGITS_SIZE];
      int result;

      fd.fd = *next;
      result = check_fd (procfs, dir_fd, spw_print_digits (name, *next), &fd, found);
      if (result < 0)
        return -1;
      count += result;
    }

  return count;
}

/* Takes @dir_fd. Returns how many descriptors there are from number @first on, or -1. */
static int
list_numbers (const SpwProcfs *procfs, int dir_fd, SpwNodeFd fd, int first, GArray **found)
{
  g_autoptr (DIR) dir = fdopendir (dir_fd);
  const struct dirent *entry;
  int count = 0;

  if (dir == NULL)
    close (dir_fd);

  while (dir != NULL && (entry = readdir (dir)) != NULL)
    {
      fd.fd = (int) MIN (spw_name_get_number (entry->d_name, ""), G_MAXINT);
      if (fd.fd < first)
        continue;
      if (check_fd (procfs, dirfd (dir), entry->d_name, &fd, found) < 0)
        return -1;
      count++;
    }

  return count;
}

/* Returns the number of descriptors, or -1 if they may not be read. */
static int
scan_thread (const SpwProcfs *procfs, int pid, int tid, gint64 n_fds, GArray **found)
{
  char path[SPW_PROC_PATH_SIZE];
  int dir_fd = openat (procfs->fd, spw_procfs_format_path (path, tid, "fd", SPW_UNKNOWN),
                       O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  SpwNodeFd fd = { pid, tid };
  int count, rest, next;

  if (dir_fd < 0)
    return errno == EACCES || errno == EPERM ? -1 : 0;

  count = try_numbers (procfs, dir_fd, fd, n_fds, &next, found);
  if (count < 0 || (count > 0 && count == n_fds))
    {
      close (dir_fd);
      return count;
    }

  rest = list_numbers (procfs, dir_fd, fd, next, found);
  return rest < 0 ? -1 : count + rest;
}

/* Once the main thread has exited, the descriptors are listed only under the others. */
static int
scan_other_threads (const SpwProcfs *procfs, int pid, GArray **found)
{
  g_autofree char *dir = g_strdup_printf ("%s/%d/task", procfs->dir, pid);
  g_auto (GStrv) names = spw_file_list (dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 tid = spw_name_get_number (names[i], "");

      if (tid > 0 && tid != pid)
        return scan_thread (procfs, pid, (int) tid, 0, found);
    }

  return 0;
}

/* How many descriptors @pid has, for one system call; 0 where the kernel does not tell. */
gint64
spw_fd_table_count (const SpwProcfs *procfs, int pid)
{
  char path[SPW_PROC_PATH_SIZE];
  struct stat status;

  return procfs->is_real &&
                 fstatat (procfs->fd, spw_procfs_format_path (path, pid, "fd", SPW_UNKNOWN),
                          &status, 0) == 0
             ? status.st_size
             : 0;
}

/* Appends a SpwNodeFd for each node to @found, which is created if need be. @n_fds is what
 * spw_fd_table_count() has just said. */
SpwFdTable
spw_fd_table_scan (const SpwProcfs *procfs, int pid, gint64 n_fds, GArray **found)
{
  int count = scan_thread (procfs, pid, pid, n_fds, found);
  SpwProcStat stat;

  if (count > 0 || !spw_procfs_read_stat (procfs, pid, &stat))
    return count < 0 ? SPW_FD_TABLE_UNREADABLE : SPW_FD_TABLE_READ;
  if (stat.is_kernel_thread)
    return SPW_FD_TABLE_KERNEL;
  if (stat.is_zombie)
    count = scan_other_threads (procfs, pid, found);

  return count < 0 ? SPW_FD_TABLE_UNREADABLE : SPW_FD_TABLE_READ;
}

/* Whether each of @fds, which may be NULL, is still the node that it was. Numbers are reused. */
gboolean
spw_fd_table_still_holds (const SpwProcfs *procfs, const GArray *fds)
{
  for (guint i = 0; fds != NULL && i < fds->len; i++)
    {
      const SpwNodeFd *fd = &g_array_index (fds, SpwNodeFd, i);
      char path[SPW_PROC_PATH_SIZE], target[PATH_MAX];
      gssize length = readlinkat (procfs->fd, spw_procfs_format_path (path, fd->tid, "fd/", fd->fd),
                                  target, sizeof target - 1);
      const char *slash;

      target[MAX (length, 0)] = '\0';
      slash = strrchr (target, '/');
      if (slash == NULL || strncmp (slash + 1, fd->node.name, sizeof fd->node.name - 1) != 0)
        return FALSE;
    }

  return TRUE;
}

/* Returns the paths under /dev that @pid has open, each once; NULL if it may not be read. */
GStrv
spw_fd_table_list_devices (const SpwProcfs *procfs, int pid)
{
  g_autofree char *dir_path = g_strdup_printf ("%s/%d/fd", procfs->dir, pid);
  g_autoptr (DIR) dir = opendir (dir_path);
  g_auto (GStrv) paths = g_new0 (char *, 1);
  const struct dirent *entry;

  if (dir == NULL)
    return NULL;

  while ((entry = readdir (dir)) != NULL)
    {
      char target[PATH_MAX];
      gssize length = readlinkat (dirfd (dir), entry->d_name, target, sizeof target - 1);

      if (length < 0 && errno == EACCES)
        return NULL;

      /* A path can begin with another root's. */
      target[MAX (length, 0)] = '\0';
      if (g_strv_length (paths) < MAX_DEVICES && strstr (target, "/dev/shm/") == NULL)
        spw_words_add (&paths, g_strrstr (target, "/dev/"));
    }

  return g_steal_pointer (&paths);
}
