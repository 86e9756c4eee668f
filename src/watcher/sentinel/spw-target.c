/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/sentinel/spw-target.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watcher/sentinel/spw-orders.h"

#define FIRST_CHOICE_OF_OOM_KILLER 1000

/* In proc_pid_stat(5), the start is this many fields after the state. */
#define FIELDS_TO_START 19

/* Reads an open file of /proc afresh into @buffer, and returns that. It is empty on failure. */
const char *
spw_read_text (int fd, char *buffer, int size)
{
  ssize_t length = pread (fd, buffer, size - 1, 0);

  buffer[length > 0 ? length : 0] = '\0';
  return buffer;
}

/* Returns the fields from the state on; empty if the process has gone. */
static const char *
read_fields (const SpwTarget *self, char *buffer, int size)
{
  const char *end_of_name = strrchr (spw_read_text (self->stat_fd, buffer, size), ')');

  return end_of_name != NULL && end_of_name[1] == ' ' ? end_of_name + 2 : "";
}

static int64_t
read_start (const SpwTarget *self)
{
  char text[1024];
  const char *field = read_fields (self, text, sizeof text);

  for (int i = 0; i < FIELDS_TO_START && field != NULL; i++)
    field = *field != '\0' ? strchr (field + 1, ' ') : NULL;

  return field != NULL ? strtoll (field, NULL, 10) : -1;
}

/* As in /proc, where 'T' is stopped. It is 'X' for a process that has ended. */
char
spw_target_read_state (const SpwTarget *self)
{
  char text[1024];
  const char *fields = read_fields (self, text, sizeof text);

  if (*fields == '\0' || *fields == 'Z')
    return 'X';

  return *fields;
}

static int
open_file (int32_t pid, const char *name, int flags)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/%s", pid, name);
  return open (path, flags | O_CLOEXEC);
}

/* Returns 0 or an errno, which is ESRCH if there is no such process with that start. The start is
 * read last: if it matches, all that was opened before is the right process's. */
int
spw_target_open (SpwTarget *self, int32_t pid, int64_t start_ticks)
{
  int pidfd = (int) syscall (SYS_pidfd_open, pid, 0);

  if (pidfd < 0)
    return errno;

  *self = (SpwTarget){ start_ticks, pid, pidfd, .oom_score = SPW_OOM_SCORE_UNCHANGED };
  self->oom_fd = open_file (pid, "oom_score_adj", O_RDWR);
  self->stat_fd = open_file (pid, "stat", O_RDONLY);
  if (start_ticks >= 0 && read_start (self) == start_ticks)
    return 0;

  spw_target_close (self);
  return ESRCH;
}

void
spw_target_close (SpwTarget *self)
{
  close (self->pidfd);
  close (self->stat_fd);
  close (self->oom_fd);
  *self = (SpwTarget){ 0 };
}

/* Returns 0 or an errno. */
int
spw_target_signal (const SpwTarget *self, int number)
{
  return syscall (SYS_pidfd_send_signal, self->pidfd, number, NULL, 0) == 0 ? 0 : errno;
}

/* Returns 0 or an errno. A process that its user has stopped stays theirs to resume. */
int
spw_target_pause (SpwTarget *self, double now_s)
{
  bool was_stopped = spw_target_read_state (self) == 'T';
  int error = spw_target_signal (self, SIGSTOP);

  if (error != 0)
    return error;

  self->is_held = true;
  self->is_paused |= !was_stopped;
  self->has_stopped = was_stopped;
  self->held_s = now_s;
  return 0;
}

static bool
write_oom_score (const SpwTarget *self, int32_t score)
{
  char text[16];

  return pwrite (self->oom_fd, text, snprintf (text, sizeof text, "%d", score), 0) > 0;
}

/* Makes it the OOM killer's first choice. Spilled pages are charged to nobody, so others would be
 * taken first. */
void
spw_target_raise_oom_score (SpwTarget *self)
{
  char text[16];

  if (self->oom_score == SPW_OOM_SCORE_UNCHANGED &&
      *spw_read_text (self->oom_fd, text, sizeof text) != '\0' &&
      write_oom_score (self, FIRST_CHOICE_OF_OOM_KILLER))
    self->oom_score = (int32_t) strtol (text, NULL, 10);
}

void
spw_target_restore_oom_score (SpwTarget *self)
{
  if (self->oom_score != SPW_OOM_SCORE_UNCHANGED)
    write_oom_score (self, self->oom_score);
  self->oom_score = SPW_OOM_SCORE_UNCHANGED;
}
