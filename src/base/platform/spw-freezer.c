/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/platform/spw-freezer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define ROOT "/sys/fs/cgroup"
#define TEXT_SIZE 4096

/* Leaves @text empty on failure. */
static void
read_file (int dir_fd, const char *path, char text[TEXT_SIZE])
{
  int fd = openat (dir_fd, path, O_RDONLY | O_CLOEXEC);
  ssize_t length = fd >= 0 ? read (fd, text, TEXT_SIZE - 1) : 0;

  text[length > 0 ? length : 0] = '\0';
  if (fd >= 0)
    close (fd);
}

static bool
write_file (const SpwFreezer *self, const char *name, const char *text)
{
  char path[64];
  bool is_written;
  int fd;

  snprintf (path, sizeof path, "%s/%s", self->name, name);
  fd = openat (self->parent_fd, path, O_WRONLY | O_CLOEXEC);
  if (fd < 0)
    return false;

  is_written = write (fd, text, strlen (text)) > 0;
  close (fd);
  return is_written;
}

/* Returns the folder of the group that @pid is in, which is within @text. NULL if it has none in
 * the unified hierarchy, or one outside of our namespace. */
static char *
find_group (int32_t pid, char text[sizeof ROOT + TEXT_SIZE])
{
  char path[32], *lines = text + strlen (ROOT), *group;

  snprintf (path, sizeof path, "/proc/%d/cgroup", pid);
  read_file (AT_FDCWD, path, lines);
  group = strstr (lines, "0::/");
  if (group == NULL || strchr (group, '\n') == NULL || strstr (group, "/..") != NULL)
    return NULL;

  group += strlen ("0::");
  *strchr (group, '\n') = '\0';
  return memcpy (group - strlen (ROOT), ROOT, sizeof ROOT - 1);
}

static bool
open_parent (SpwFreezer *self, const char *folder)
{
  struct statfs status;

  self->parent_fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (self->parent_fd < 0)
    return false;
  if (fstatfs (self->parent_fd, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC)
    return true;

  spw_freezer_close (self);
  return false;
}

/* Fails where the group of @pid is not the user's to change, as in a login through ssh. */
bool
spw_freezer_freeze (SpwFreezer *self, int32_t pid)
{
  char text[sizeof ROOT + TEXT_SIZE], digits[16];
  const char *folder = find_group (pid, text);

  if (folder == NULL || !open_parent (self, folder))
    return false;

  snprintf (digits, sizeof digits, "%d", pid);
  snprintf (self->name, sizeof self->name, SPW_FREEZER_PREFIX "%d", pid);
  mkdirat (self->parent_fd, self->name, 0755);
  if (write_file (self, "cgroup.freeze", "1") && write_file (self, "cgroup.procs", digits))
    return true;

  spw_freezer_thaw (self);
  return false;
}

/* Opens the group in which any Spillway has frozen @pid. Fails if none has. */
bool
spw_freezer_find (SpwFreezer *self, int32_t pid)
{
  char text[sizeof ROOT + TEXT_SIZE];
  char *folder = find_group (pid, text);
  char *slash = folder != NULL ? strrchr (folder, '/') : NULL;

  if (slash == NULL || strncmp (slash + 1, SPW_FREEZER_PREFIX, strlen (SPW_FREEZER_PREFIX)) != 0)
    return false;

  *slash = '\0';
  snprintf (self->name, sizeof self->name, "%s", slash + 1);
  return open_parent (self, folder);
}

/* Moves back all that is in the group, which includes a child that was just being born, and removes
 * the group. They leave it frozen, so that none can start another meanwhile. */
void
spw_freezer_thaw (SpwFreezer *self)
{
  const SpwFreezer parent = { self->parent_fd, "." };
  char path[64], pids[TEXT_SIZE], *rest;

  snprintf (path, sizeof path, "%s/cgroup.procs", self->name);
  read_file (self->parent_fd, path, pids);
  for (char *pid = strtok_r (pids, "\n", &rest); pid != NULL; pid = strtok_r (NULL, "\n", &rest))
    write_file (&parent, "cgroup.procs", pid);

  write_file (self, "cgroup.freeze", "0");
  unlinkat (self->parent_fd, self->name, AT_REMOVEDIR);
  spw_freezer_close (self);
}

void
spw_freezer_close (SpwFreezer *self)
{
  close (self->parent_fd);
  self->parent_fd = -1;
}
