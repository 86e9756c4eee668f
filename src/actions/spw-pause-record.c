/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "actions/spw-pause-record.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "spillway-paused"
#define NAME_SIZE 48

static bool
is_own (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 && status.st_uid == geteuid ();
}

/* A service, a cron job and sudo have no $XDG_RUNTIME_DIR, and must find what a login has written.
 */
static void
format_folder (char path[PATH_MAX])
{
  const char *named = getenv ("XDG_RUNTIME_DIR");
  char usual[32];

  snprintf (usual, sizeof usual, "/run/user/%u", geteuid ());
  if (named != NULL && *named == '/' && strcmp (named, usual) != 0 && is_own (named))
    snprintf (path, PATH_MAX, "%s/" FOLDER, named);
  else if (geteuid () == 0)
    snprintf (path, PATH_MAX, "/run/" FOLDER);
  else if (is_own (usual))
    snprintf (path, PATH_MAX, "%s/" FOLDER, usual);
  else
    snprintf (path, PATH_MAX, "/tmp/" FOLDER "-%u", geteuid ());
}

/* Returns -1 unless the folder is this user's alone. */
static int
open_folder (bool creates)
{
  char path[PATH_MAX];
  struct stat status;
  int fd;

  format_folder (path);
  if (creates)
    mkdir (path, 0700);

  fd = open (path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 ||
      (fstat (fd, &status) == 0 && status.st_uid == geteuid () && (status.st_mode & 022) == 0))
    return fd;

  close (fd);
  return -1;
}

static const char *
format_name (char name[NAME_SIZE], int64_t pid, int64_t start_ticks)
{
  snprintf (name, NAME_SIZE, "%" PRId64 "-%" PRId64, pid, start_ticks);
  return name;
}

static int
open_record (int64_t pid, int64_t start_ticks, int flags)
{
  int folder_fd = open_folder ((flags & O_CREAT) != 0), fd;
  char name[NAME_SIZE];

  if (folder_fd < 0)
    return -1;

  fd = openat (folder_fd, format_name (name, pid, start_ticks), flags | O_CLOEXEC, 0600);
  close (folder_fd);
  return fd;
}

/* @fd is the record's, open for writing. */
bool
spw_pause_record_rewrite (const SpwPauseRecord *self, int fd)
{
  return pwrite (fd, self, sizeof *self, 0) == sizeof *self;
}

/* Returns a descriptor, or -1. While that is open, no other guard takes the record for an orphan.
 */
int
spw_pause_record_write (const SpwPauseRecord *self)
{
  int fd = open_record (self->pid, self->start_ticks, O_WRONLY | O_CREAT);

  if (fd < 0 || (flock (fd, LOCK_EX | LOCK_NB) == 0 && spw_pause_record_rewrite (self, fd)))
    return fd;

  close (fd);
  return -1;
}

bool
spw_pause_record_read (SpwPauseRecord *self, int64_t pid, int64_t start_ticks)
{
  int fd = open_record (pid, start_ticks, O_RDONLY);
  bool is_read;

  if (fd < 0)
    return false;

  is_read = read (fd, self, sizeof *self) == sizeof *self;
  close (fd);
  return is_read;
}

void
spw_pause_record_remove (const SpwPauseRecord *self)
{
  int folder_fd = open_folder (false);
  char name[NAME_SIZE];

  if (folder_fd < 0)
    return;

  unlinkat (folder_fd, format_name (name, self->pid, self->start_ticks), 0);
  close (folder_fd);
}

/* Calls @callback for each record whose writer has died. */
void
spw_pause_record_list_orphans (SpwPauseRecordFunc callback)
{
  int folder_fd = open_folder (false);
  DIR *folder = folder_fd >= 0 ? fdopendir (folder_fd) : NULL;
  const struct dirent *entry;

  if (folder == NULL)
    return;

  while ((entry = readdir (folder)) != NULL)
    {
      int fd = openat (folder_fd, entry->d_name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
      SpwPauseRecord record;

      if (fd < 0)
        continue;

      if (flock (fd, LOCK_EX | LOCK_NB) == 0 && read (fd, &record, sizeof record) == sizeof record)
        callback (&record, fd);
      else
        close (fd);
    }

  closedir (folder);
}
