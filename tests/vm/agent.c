/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs in the guest, and starts programs for agent.py, which is at the other end of standard input
 * and output. Each message is a Header and that many bytes. */

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define N_SLOTS 64
#define MAX_ARGUMENTS 255
#define MAX_LENGTH 32768

typedef enum
{
  START = 's',   /* from the host: the arguments, each ended by a NUL */
  INPUT = 'i',   /* from the host: for standard input, which an empty one closes */
  CLOCK = 'c',   /* from the host, empty; back, the nanoseconds since boot */
  STARTED = 'p', /* the PID */
  OUTPUT = 'o',  /* an empty one is the end */
  ERRORS = 'e',  /* likewise */
  EXITED = 'x',  /* the status, as from wait() */
} Kind;

typedef struct
{
  uint32_t kind;
  uint32_t slot; /* the host chooses it, for each program that runs */
  uint32_t length;
} Header;

/* The last is the host. A pidfd stands for each program's exit. */
static const Kind watched[] = { OUTPUT, ERRORS, EXITED };
static struct pollfd polls[N_SLOTS * 3 + 1];
static int inputs[N_SLOTS];
static pid_t pids[N_SLOTS];

static void
check (int holds, const char *what)
{
  if (holds)
    return;

  perror (what);
  exit (EXIT_FAILURE);
}

static void
send_bytes (Kind kind, uint32_t slot, const void *data, uint32_t length)
{
  fwrite (&(Header){ kind, slot, length }, sizeof (Header), 1, stdout);
  fwrite (data, 1, length, stdout);
  check (fflush (stdout) == 0, "writing to the host");
}

static void
send_number (Kind kind, uint32_t slot, int64_t number)
{
  send_bytes (kind, slot, &number, sizeof number);
}

static void
receive_bytes (void *data, size_t length)
{
  for (ssize_t count; length > 0; data = (char *) data + count, length -= count)
    check ((count = read (STDIN_FILENO, data, length)) > 0, "reading from the host");
}

/* Each program leads a session, so that the host can end it together with what it has started. */
static void
start (uint32_t slot, char *text, size_t length)
{
  char *arguments[MAX_ARGUMENTS + 1] = { text };
  int pipes[3][2];

  for (size_t at = 0, n = 0; at < length; at += strlen (text + at) + 1)
    {
      check (n < MAX_ARGUMENTS, "too many arguments");
      arguments[n++] = text + at;
    }
  for (int i = 0; i < 3; i++)
    check (pipe2 (pipes[i], O_CLOEXEC) == 0, "pipe");

  check ((pids[slot] = fork ()) >= 0, "fork");
  if (pids[slot] == 0)
    {
      setsid ();
      signal (SIGPIPE, SIG_DFL);
      for (int i = 0; i < 3; i++)
        dup2 (pipes[i][i > 0], i);
      execvp (arguments[0], arguments);
      perror (arguments[0]);
      _exit (127);
    }

  for (int i = 0; i < 3; i++)
    close (pipes[i][i > 0]);
  close (inputs[slot]);
  inputs[slot] = pipes[0][1];
  polls[slot * 3].fd = pipes[1][0];
  polls[slot * 3 + 1].fd = pipes[2][0];
  check ((polls[slot * 3 + 2].fd = syscall (SYS_pidfd_open, pids[slot], 0)) >= 0, "pidfd_open");
  send_number (STARTED, slot, pids[slot]);
}

static void
serve_host (void)
{
  static char data[MAX_LENGTH];
  struct timespec now;
  Header header;

  receive_bytes (&header, sizeof header);
  check (header.slot < N_SLOTS && header.length <= MAX_LENGTH, "a message is out of range");
  receive_bytes (data, header.length);

  if (header.kind == START)
    start (header.slot, data, header.length);
  else if (header.kind == CLOCK && clock_gettime (CLOCK_BOOTTIME, &now) == 0)
    send_number (CLOCK, 0, now.tv_sec * INT64_C (1000000000) + now.tv_nsec);
  else if (header.kind == INPUT && write (inputs[header.slot], data, header.length) <= 0)
    {
      close (inputs[header.slot]);
      inputs[header.slot] = -1;
    }
}

static void
serve_program (uint32_t slot, Kind kind, int *fd)
{
  static char data[MAX_LENGTH];
  ssize_t length = 0;
  int status;

  if (kind == EXITED)
    {
      check (waitpid (pids[slot], &status, 0) > 0, "waitpid");
      send_number (kind, slot, status);
    }
  else
    {
      check ((length = read (*fd, data, sizeof data)) >= 0, "reading from a program");
      send_bytes (kind, slot, data, length);
    }

  if (length == 0)
    {
      close (*fd);
      *fd = -1;
    }
}

int
main (void)
{
  signal (SIGPIPE, SIG_IGN);
  memset (inputs, -1, sizeof inputs);
  for (int i = 0; i <= N_SLOTS * 3; i++)
    polls[i] = (struct pollfd){ i < N_SLOTS * 3 ? -1 : STDIN_FILENO, POLLIN };

  /* The host waits for this, since what it sends to a port that nobody has opened is lost. */
  send_number (CLOCK, 0, 0);
  for (;;)
    {
      check (poll (polls, N_SLOTS * 3 + 1, -1) > 0, "poll");
      for (int i = 0; i < N_SLOTS * 3; i++)
        if (polls[i].revents != 0)
          serve_program (i / 3, watched[i % 3], &polls[i].fd);
      if (polls[N_SLOTS * 3].revents != 0)
        serve_host ();
    }
}
