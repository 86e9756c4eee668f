/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A job that the sentinel is armed against, or holds paused. */

#pragma once

#include "rules/spw-step.h"
#include "watcher/sentinel/spw-member.h"

/* Zeroed memory is an unused one. */
typedef struct
{
  int32_t serial;
  bool may_freeze;
  SpwTarget target;
  int64_t room;   /* when it was paused for a danger; else -1 */
  double ended_s; /* when it was asked to end; 0 if it was not */
} SpwHeldJob;

typedef enum
{
  SPW_JOB_HELD,
  SPW_JOB_RESUMED,    /* by somebody else, if only in part */
  SPW_JOB_TAKEN_OVER, /* its user has paused it by hand */
  SPW_JOB_GONE,
} SpwJobFate;

int spw_held_job_add (SpwHeldJob *self, int64_t pid, int64_t start_ticks);
int spw_held_job_adopt (SpwHeldJob *self, const SpwPauseRecord *record, int record_fd);
void spw_held_job_close (SpwHeldJob *self);
int spw_held_job_prune (SpwHeldJob *self);

int spw_held_job_pause (SpwHeldJob *self, double now_s);
void spw_held_job_set_marked (SpwHeldJob *self, bool is_marked);
void spw_held_job_end (SpwHeldJob *self, double now_s);
void spw_held_job_kill (SpwHeldJob *self);

bool spw_held_job_has_paused (const SpwHeldJob *self);
bool spw_held_job_is_frozen (const SpwHeldJob *self);
SpwJobFate spw_held_job_check (SpwHeldJob *self, double now_s);
