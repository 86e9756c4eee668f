/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Chooses the sentinel's next step. A dry run goes by the same function. Like spw-room.h, this
 * needs only libc. */

#pragma once

#include "rules/spw-room.h"

/* After an unload or an end, the figures need time to show what that has done. */
#define SPW_REST_S 15

/* The most jobs that the sentinel is armed against at once. */
#define SPW_MAX_TARGETS 16

/* What the guard allows to be done to a job, beyond a pause. */
typedef struct
{
  int64_t size; /* its GPU memory */
  int32_t may_end_if_short;
  int32_t may_end_if_thrashing;
} SpwPermit;

/* A job that the sentinel is armed against. */
typedef struct
{
  SpwPermit permit;
  bool is_paused;
  bool is_marked; /* it is paused for a danger, and is the OOM killer's first choice */
  double paused_s;
  double marked_s;
  int64_t marked_room;
} SpwTarget;

/* The state of the RAM. Starts zeroed. */
typedef struct
{
  SpwRoomTrace room;
  int64_t total;
  double now_s;
  double rest_until_s; /* nothing is ended before */

  /* The window over which the stall is being measured, and the start of those before it that were
   * all stalled. */
  double window_s;
  int64_t window_stall_us;
  double stalled_s;
} SpwRamWatch;

typedef enum
{
  SPW_STEP_WAIT,
  SPW_STEP_PAUSE, /* and mark it */
  SPW_STEP_UNMARK,
  SPW_STEP_END,           /* since room is short */
  SPW_STEP_END_THRASHING, /* since the machine thrashes */
} SpwStep;

void spw_ram_watch_add (SpwRamWatch *self, double now_s, int64_t room, int64_t stall_us);
bool spw_ram_watch_is_running_out (const SpwRamWatch *self);

SpwStep spw_step_take (SpwRamWatch *ram, SpwTarget *const *targets, int n_targets, int *index);
