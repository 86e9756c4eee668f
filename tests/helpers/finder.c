/* SPDX-License-Identifier: GPL-3.0-or-later */

/* finder SYSROOT [old-kernel | no-inotify | as-nobody]: the fast scanner, a round for each line on
 * standard input. It answers with "PID:FD" for each node held, and "?" if some are unreadable. */

#include <grp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "probe/clients/spw-fd-finder.h"
#include "probe/clients/spw-fd-table.h"

#define NOBODY 65534

static const char *handicap = "";

/* The linker sends the scanner's calls here. */
int __real_fstatat64 (int dir_fd, const char *path, struct stat *status, int flags);
int __wrap_fstatat64 (int dir_fd, const char *path, struct stat *status, int flags);
int __real_inotify_init1 (int flags);
int __wrap_inotify_init1 (int flags);

int
__wrap_fstatat64 (int dir_fd, const char *path, struct stat *status, int flags)
{
  int result = __real_fstatat64 (dir_fd, path, status, flags);

  if (g_str_equal (handicap, "old-kernel"))
    status->st_size = 0;

  return result;
}

int
__wrap_inotify_init1 (int flags)
{
  return g_str_equal (handicap, "no-inotify") ? -1 : __real_inotify_init1 (flags);
}

int
main (int argc, char **argv)
{
  g_auto (SpwProcfs) procfs = { 0 };
  SpwFdFinder *finder;
  char line[16];

  handicap = argc > 2 ? argv[2] : "";
  if (g_str_equal (handicap, "as-nobody") &&
      (setgroups (0, NULL) != 0 || setgid (NOBODY) != 0 || setuid (NOBODY) != 0))
    return EXIT_FAILURE;

  prctl (PR_SET_DUMPABLE, 1);
  spw_procfs_init (&procfs, argv[1]);
  finder = spw_fd_finder_new (&procfs, argv[1], NULL);
  while (fgets (line, sizeof line, stdin) != NULL)
    {
      g_auto (SpwFindings) findings = { 0 };

      spw_fd_finder_find (finder, TRUE, g_str_equal (handicap, "still"), &findings);
      for (guint i = 0; i < findings.fds->len; i++)
        g_print ("%d:%d ", g_array_index (findings.fds, SpwNodeFd, i).pid,
                 g_array_index (findings.fds, SpwNodeFd, i).fd);
      g_print ("%s\n", findings.some_unreadable ? "?" : "");
    }

  spw_fd_finder_free (finder);
  return EXIT_SUCCESS;
}
