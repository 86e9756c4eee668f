/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/sentinel/spw-held-job.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

/* Of all jobs together. */
#define MAX_MEMBERS 1024

static SpwMember members[MAX_MEMBERS];
static const SpwHeldJob *owners[MAX_MEMBERS]; /* NULL for a member that is closed */

/* The first member of @job after @last, which is NULL to begin. With no job, it is an unused one.
 */
static SpwMember *
get_next (const SpwHeldJob *job, const SpwMember *last)
{
  for (ptrdiff_t i = last != NULL ? last - members + 1 : 0; i < MAX_MEMBERS; i++)
    if (owners[i] == job)
      return &members[i];

  return NULL;
}

#define FOR_EACH_MEMBER(member, job)                                                               \
  for (SpwMember * (member) = get_next (job, NULL); (member) != NULL;                              \
       (member) = get_next (job, member))

static void
close_member (SpwMember *member)
{
  spw_member_close (member);
  owners[member - members] = NULL;
}

/* Opens the process unless the job has it. Returns 0 or an errno. */
int
spw_held_job_add (SpwHeldJob *self, int64_t pid, int64_t start_ticks)
{
  SpwMember *unused = get_next (NULL, NULL);
  int error;

  FOR_EACH_MEMBER (member, self)
  if (member->record.pid == pid && member->record.start_ticks == start_ticks)
    return 0;

  error = unused != NULL ? spw_member_open (unused, pid, start_ticks) : EMFILE;
  if (error == 0)
    owners[unused - members] = self;

  return error;
}

/* Takes @record_fd. Returns 0 or an errno. */
int
spw_held_job_adopt (SpwHeldJob *self, const SpwPauseRecord *record, int record_fd)
{
  SpwMember *unused = get_next (NULL, NULL);
  int error = unused != NULL ? spw_member_adopt (unused, record, record_fd) : EMFILE;

  if (unused == NULL)
    close (record_fd);
  if (error != 0)
    return error;

  owners[unused - members] = self;
  self->room = record->room;
  self->target.is_paused = true;
  return 0;
}

/* Undoes all that was done to it. */
void
spw_held_job_close (SpwHeldJob *self)
{
  FOR_EACH_MEMBER (member, self)
  close_member (member);

  *self = (SpwHeldJob){ 0 };
}

/* Lets go of the processes that have ended, and returns how many are left. */
int
spw_held_job_prune (SpwHeldJob *self)
{
  int count = 0;

  FOR_EACH_MEMBER (member, self)
  if (spw_member_has_gone (member))
    close_member (member);
  else
    count++;

  return count;
}

/* Pauses all of its processes, or none. Returns 0 or an errno, which is ESRCH if none is left. */
int
spw_held_job_pause (SpwHeldJob *self, double now_s)
{
  const SpwMember *first;

  if (spw_held_job_prune (self) == 0)
    return ESRCH;

  FOR_EACH_MEMBER (member, self)
  {
    int error = spw_member_signal (member, 0);

    if (error != 0 && error != ESRCH)
      return error;
  }

  first = get_next (self, NULL);
  FOR_EACH_MEMBER (member, self)
  {
    spw_member_hold (member, first->is_held ? first->record.job : first->record.pid, self->room,
                     self->may_freeze, now_s);
    spw_member_set_marked (member, self->target.is_marked);
  }

  if (!self->target.is_paused)
    self->target.paused_s = now_s;
  self->target.is_paused = true;
  return 0;
}

void
spw_held_job_set_marked (SpwHeldJob *self, bool is_marked)
{
  self->target.is_marked = is_marked;
  FOR_EACH_MEMBER (member, self)
  spw_member_set_marked (member, is_marked);
}

/* Asks it to end, and resumes it, since a paused process does not act on SIGTERM. */
void
spw_held_job_end (SpwHeldJob *self, double now_s)
{
  FOR_EACH_MEMBER (member, self)
  spw_member_signal (member, SIGTERM);

  FOR_EACH_MEMBER (member, self)
  spw_member_resume (member);

  self->ended_s = now_s;
}

void
spw_held_job_kill (SpwHeldJob *self)
{
  FOR_EACH_MEMBER (member, self)
  spw_member_signal (member, SIGKILL);
}

/* Whether we have paused any of its processes, which their user had not. */
bool
spw_held_job_has_paused (const SpwHeldJob *self)
{
  FOR_EACH_MEMBER (member, self)
  if (member->record.is_paused)
    return true;

  return false;
}

/* Whether no signal was needed. */
bool
spw_held_job_is_frozen (const SpwHeldJob *self)
{
  FOR_EACH_MEMBER (member, self)
  if (member->record.is_paused && !member->is_frozen)
    return false;

  return true;
}

/* Lets go of the processes that their user has taken over, and tells what has become of the job. */
SpwJobFate
spw_held_job_check (SpwHeldJob *self, double now_s)
{
  SpwJobFate last = SPW_JOB_GONE;
  bool is_held = false;

  spw_held_job_prune (self);
  FOR_EACH_MEMBER (member, self)
  {
    bool is_taken_over = spw_member_is_taken_over (member);
    bool was_resumed = member->is_held && spw_member_was_resumed (member, now_s);

    if (was_resumed && !is_taken_over)
      return SPW_JOB_RESUMED;

    is_held |= member->is_held && !is_taken_over;
    if (!is_taken_over)
      continue;

    last = was_resumed ? SPW_JOB_RESUMED : SPW_JOB_TAKEN_OVER;
    close_member (member);
  }

  return is_held ? SPW_JOB_HELD : last;
}
