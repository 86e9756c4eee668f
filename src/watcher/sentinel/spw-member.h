/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A process of a job. The sentinel pauses, resumes and ends it through descriptors that are already
 * open, and so never hits another that has got its PID. */

#pragma once

#include "actions/spw-pause-record.h"
#include "base/platform/spw-freezer.h"

typedef struct
{
  SpwPauseRecord record; /* its PID is 0 while this is closed */
  int pidfd;
  int stat_fd;
  int oom_fd;    /* -1 if its score may not be written */
  int record_fd; /* -1 unless the record is written */
  SpwFreezer freezer;

  bool is_held; /* we have paused it or may raise its score, and must undo that */
  bool is_frozen;
  bool is_marked;
  bool has_stopped; /* it has been seen to */
  double held_s;
} SpwMember;

int spw_member_open (SpwMember *self, int64_t pid, int64_t start_ticks);
int spw_member_adopt (SpwMember *self, const SpwPauseRecord *record, int record_fd);
void spw_member_close (SpwMember *self);
int spw_member_signal (const SpwMember *self, int number);
void spw_member_hold (SpwMember *self, int64_t job, int64_t room, bool may_freeze, double now_s);
void spw_member_resume (SpwMember *self);
void spw_member_set_marked (SpwMember *self, bool is_marked);
bool spw_member_has_gone (const SpwMember *self);
bool spw_member_is_taken_over (SpwMember *self);
bool spw_member_was_resumed (SpwMember *self, double now_s);

const char *spw_read_text (int fd, char *buffer, int size);
