/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-claim-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "probe/spw-file.h"

char *
spw_claim_folder_get_own_path (const char *sysroot)
{
  g_autofree char *path =
      g_strdup_printf (SPW_USER_CLAIMS_PARENT "/" SPW_USER_CLAIMS_PREFIX "%u", geteuid ());

  return spw_file_path (sysroot, path);
}

/* Returns a descriptor, or -1 with errno. It follows no link, since anybody could have made one. */
int
spw_claim_folder_open (const char *path)
{
  return open (path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Returns a descriptor, or -1 with errno. A link, a FIFO, a device or an empty file is no claim,
 * and counts as not there. */
int
spw_claim_folder_open_claim (int folder_fd, const char *name, struct stat *status)
{
  if (g_str_has_prefix (name, SPW_CLAIM_PREFIX) &&
      fstatat (folder_fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG (status->st_mode) &&
      status->st_size > 0)
    return openat (folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

  errno = ENOENT;
  return -1;
}

/* Only its owner can open a file to write, and so only its owner can have a write lock on it. */
gboolean
spw_claim_fd_is_alive (int fd)
{
  struct flock lock = { .l_type = F_RDLCK, .l_start = SPW_CLAIM_ALIVE_BYTE, .l_len = 1 };

  return fcntl (fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
}
