/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A real DRM client. It obeys a command on each line of standard input, answers each with a number,
 * and exits when one fails or the input ends.
 *
 *   open PATH         answers the descriptor
 *   close FD
 *   allocate FD MIB   makes a dumb buffer and fills it, which needs a card node
 *   fork              answers the PID of a child that only holds what it inherits
 *   listen            gets ready to receive
 *   send FD PID       to a client that listens
 *   receive           answers the descriptor
 *   serve PATH        listens on a Unix socket there, and answers the descriptor
 *   accept FD         answers the PID of the next process to connect
 *   ignore SIGNAL
 *   pid
 */

#include <drm.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef union
{
  struct cmsghdr header;
  char room[CMSG_SPACE (sizeof (int))];
} Control;

static int mailbox = -1;

static int
allocate (int fd, int mib)
{
  struct drm_mode_create_dumb buffer = { .width = 1024, .height = 256 * mib, .bpp = 32 };
  struct drm_mode_map_dumb map = { 0 };
  void *pixels;

  if (ioctl (fd, DRM_IOCTL_MODE_CREATE_DUMB, &buffer) != 0)
    return -1;

  map.handle = buffer.handle;
  if (ioctl (fd, DRM_IOCTL_MODE_MAP_DUMB, &map) != 0)
    return -1;

  pixels = mmap (NULL, buffer.size, PROT_WRITE, MAP_SHARED, fd, (off_t) map.offset);
  if (pixels == MAP_FAILED)
    return -1;

  memset (pixels, 0x55, buffer.size);
  return munmap (pixels, buffer.size);
}

static int
fork_holder (void)
{
  pid_t pid = fork ();

  if (pid != 0)
    return pid;

  for (;;)
    pause ();
}

/* An abstract address, which leaves no file behind. */
static struct sockaddr_un
get_address (int pid)
{
  struct sockaddr_un address = { AF_UNIX };

  snprintf (address.sun_path + 1, sizeof address.sun_path - 1, "vm-client-%d", pid);
  return address;
}

static int
listen_for_fds (void)
{
  struct sockaddr_un address = get_address (getpid ());

  return bind (mailbox, (struct sockaddr *) &address, sizeof address);
}

static int
send_fd (int fd, int pid)
{
  struct sockaddr_un address = get_address (pid);
  Control control = { { CMSG_LEN (sizeof fd), SOL_SOCKET, SCM_RIGHTS } };
  struct msghdr message = { .msg_name = &address,
                            .msg_namelen = sizeof address,
                            .msg_control = &control,
                            .msg_controllen = sizeof control };

  memcpy (CMSG_DATA (&control.header), &fd, sizeof fd);
  return (int) sendmsg (mailbox, &message, 0);
}

static int
receive_fd (void)
{
  Control control;
  struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof control };
  int fd = -1;

  if (recvmsg (mailbox, &message, 0) == 0 && message.msg_controllen > 0)
    memcpy (&fd, CMSG_DATA (&control.header), sizeof fd);
  return fd;
}

static int
serve (const char *path)
{
  struct sockaddr_un address = { AF_UNIX };
  int fd = socket (AF_UNIX, SOCK_STREAM, 0);

  snprintf (address.sun_path, sizeof address.sun_path, "%s", path);
  if (fd < 0 || bind (fd, (struct sockaddr *) &address, sizeof address) != 0)
    return -1;

  return listen (fd, 1) == 0 ? fd : -1;
}

static int
accept_peer (int fd)
{
  struct ucred peer = { .pid = -1 };
  int connection = accept (fd, NULL, NULL);

  if (connection < 0)
    return -1;

  getsockopt (connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
  close (connection);
  return peer.pid;
}

static int
obey (const char *verb, char *rest)
{
  char *end;
  int first = (int) strtol (rest, &end, 10);
  int second = (int) strtol (end, NULL, 10);

  if (strcmp (verb, "open") == 0)
    return open (rest, O_RDWR);
  if (strcmp (verb, "close") == 0)
    return close (first);
  if (strcmp (verb, "allocate") == 0)
    return allocate (first, second);
  if (strcmp (verb, "fork") == 0)
    return fork_holder ();
  if (strcmp (verb, "listen") == 0)
    return listen_for_fds ();
  if (strcmp (verb, "send") == 0)
    return send_fd (first, second);
  if (strcmp (verb, "receive") == 0)
    return receive_fd ();
  if (strcmp (verb, "serve") == 0)
    return serve (rest);
  if (strcmp (verb, "accept") == 0)
    return accept_peer (first);
  if (strcmp (verb, "ignore") == 0)
    return signal (first, SIG_IGN) == SIG_ERR ? -1 : 0;
  if (strcmp (verb, "pid") == 0)
    return getpid ();

  fprintf (stderr, "There is no command %s.\n", verb);
  exit (EXIT_FAILURE);
}

int
main (void)
{
  char line[256];

  mailbox = socket (AF_UNIX, SOCK_DGRAM, 0);
  while (fgets (line, sizeof line, stdin) != NULL)
    {
      char *rest = line + strcspn (line, " \n");
      int answer;

      line[strcspn (line, "\n")] = '\0';
      if (*rest == ' ')
        *rest++ = '\0';

      answer = obey (line, rest);
      if (answer < 0)
        {
          perror (line);
          return EXIT_FAILURE;
        }
      printf ("%d\n", answer);
      fflush (stdout);
    }

  return EXIT_SUCCESS;
}
