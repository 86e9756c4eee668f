/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/sentinel/spw-member.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A process that runs this long after it was paused was resumed before we looked. */
#define STOPS_WITHIN_S 1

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
read_fields (const SpwMember *self, char *buffer, int size)
{
  const char *end_of_name = strrchr (spw_read_text (self->stat_fd, buffer, size), ')');

  return end_of_name != NULL && end_of_name[1] == ' ' ? end_of_name + 2 : "";
}

static int64_t
read_start (const SpwMember *self)
{
  char text[1024];
  const char *field = read_fields (self, text, sizeof text);

  for (int i = 0; i < FIELDS_TO_START && field != NULL; i++)
    field = *field != '\0' ? strchr (field + 1, ' ') : NULL;

  return field != NULL ? strtoll (field, NULL, 10) : -1;
}

/* As in /proc, where 'T' is stopped. It is 'X' for a process that has ended. */
static char
read_state (const SpwMember *self)
{
  char text[1024];
  const char *fields = read_fields (self, text, sizeof text);

  if (*fields == '\0' || *fields == 'Z')
    return 'X';

  /* A debugger may look at a stopped process. */
  return *fields == 't' ? 'T' : *fields;
}

static int
open_file (int64_t pid, const char *name, int flags)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/%s", (int) pid, name);
  return open (path, flags | O_CLOEXEC);
}

/* Returns 0 or an errno, which is ESRCH if there is no such process with that start. The start is
 * read last: if it matches, all that was opened before is the right process's. */
int
spw_member_open (SpwMember *self, int64_t pid, int64_t start_ticks)
{
  int pidfd = (int) syscall (SYS_pidfd_open, (pid_t) pid, 0);

  if (pidfd < 0)
    return errno;

  *self = (SpwMember){ .record = { pid, start_ticks }, .pidfd = pidfd, .record_fd = -1 };
  self->oom_fd = open_file (pid, "oom_score_adj", O_RDWR);
  self->stat_fd = open_file (pid, "stat", O_RDONLY);
  if (start_ticks >= 0 && read_start (self) == start_ticks)
    return 0;

  spw_member_close (self);
  return ESRCH;
}

static int64_t
read_oom_score (const SpwMember *self)
{
  char text[16];

  return strtoll (spw_read_text (self->oom_fd, text, sizeof text), NULL, 10);
}

/* Holds what a sentinel that has died was holding. Takes @record_fd. Returns 0 or an errno. */
int
spw_member_adopt (SpwMember *self, const SpwPauseRecord *record, int record_fd)
{
  int error = spw_member_open (self, record->pid, record->start_ticks);

  if (error != 0)
    {
      spw_pause_record_remove (record);
      close (record_fd);
      return error;
    }

  self->record = *record;
  self->record_fd = record_fd;
  self->is_held = self->has_stopped = true;
  self->is_frozen = record->is_paused && spw_freezer_find (&self->freezer, (int32_t) record->pid);
  self->is_marked = read_oom_score (self) == SPW_OOM_FIRST_CHOICE;
  return 0;
}

/* Undoes all that was done to it. The record goes last, in case we are killed meanwhile. */
void
spw_member_close (SpwMember *self)
{
  spw_member_set_marked (self, false);
  if (self->record.is_paused)
    spw_member_resume (self);
  if (self->record_fd >= 0)
    {
      spw_pause_record_remove (&self->record);
      close (self->record_fd);
    }

  close (self->pidfd);
  close (self->stat_fd);
  close (self->oom_fd);
  *self = (SpwMember){ 0 };
}

/* Returns 0 or an errno. */
int
spw_member_signal (const SpwMember *self, int number)
{
  return syscall (SYS_pidfd_send_signal, self->pidfd, number, NULL, 0) == 0 ? 0 : errno;
}

static bool
is_frozen (const SpwMember *self)
{
  SpwFreezer freezer;

  if (!spw_freezer_find (&freezer, (int32_t) self->record.pid))
    return false;

  spw_freezer_close (&freezer);
  return true;
}

/* Pauses it, having written that down with @job and @room. A process that its user has paused stays
 * theirs to resume. Of one that is held already, it only writes down a new @room. */
void
spw_member_hold (SpwMember *self, int64_t job, int64_t room, bool may_freeze, double now_s)
{
  if (self->is_held && room != self->record.room && self->record_fd >= 0)
    {
      self->record.room = room;
      spw_pause_record_rewrite (&self->record, self->record_fd);
    }
  if (self->is_held)
    return;

  self->is_held = true;
  self->has_stopped = read_state (self) == 'T';
  self->held_s = now_s;
  self->record.job = job;
  self->record.room = room;
  self->record.oom_score = read_oom_score (self);
  self->record.is_paused = !self->has_stopped && !is_frozen (self);
  self->record_fd = spw_pause_record_write (&self->record);
  if (!self->record.is_paused)
    return;

  self->is_frozen = may_freeze && spw_freezer_freeze (&self->freezer, (int32_t) self->record.pid);
  if (!self->is_frozen)
    spw_member_signal (self, SIGSTOP);
}

/* Whoever has paused it. */
void
spw_member_resume (SpwMember *self)
{
  bool needs_signal = !self->is_frozen;

  if (self->is_frozen || spw_freezer_find (&self->freezer, (int32_t) self->record.pid))
    spw_freezer_thaw (&self->freezer);
  if (needs_signal)
    spw_member_signal (self, SIGCONT);
  self->is_frozen = false;
  self->record.is_paused = false;
}

/* Makes a held process the OOM killer's first choice, or undoes that. Spilled pages are charged to
 * nobody, so others would be taken first. */
void
spw_member_set_marked (SpwMember *self, bool is_marked)
{
  char text[16];
  int length = snprintf (text, sizeof text, "%d",
                         is_marked ? SPW_OOM_FIRST_CHOICE : (int) self->record.oom_score);

  if (self->is_held && is_marked != self->is_marked && pwrite (self->oom_fd, text, length, 0) > 0)
    self->is_marked = is_marked;
}

bool
spw_member_has_gone (const SpwMember *self)
{
  return read_state (self) == 'X';
}

/* Whether its user has paused, resumed or ended it by hand, which removes the record. It is then
 * theirs, and closing it no longer resumes it. */
bool
spw_member_is_taken_over (SpwMember *self)
{
  struct stat status;

  if (self->record_fd < 0 || fstat (self->record_fd, &status) != 0 || status.st_nlink > 0)
    return false;

  if (self->is_frozen)
    spw_freezer_close (&self->freezer);
  self->is_frozen = false;
  self->record.is_paused = false;
  return true;
}

/* For one that is held. A stop may still be on its way to a process that is busy in the kernel. */
bool
spw_member_was_resumed (SpwMember *self, double now_s)
{
  char state = read_state (self);

  if (state == 'X')
    return false;
  if (self->is_frozen || !self->record.is_paused)
    return !is_frozen (self) && (self->is_frozen || state != 'T');

  self->has_stopped |= state == 'T';
  if (self->has_stopped)
    return state != 'T';

  return (state == 'R' || state == 'S') && now_s - self->held_s > STOPS_WITHIN_S;
}
