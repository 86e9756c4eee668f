/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Room is the RAM that can be had without swapping. Like all of this folder, this needs only libc,
 * and allocates nothing. Sizes are bytes, and -1 is unknown. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* After an unload or an end, the figures need time to show what that has done. */
#define SPW_REST_S 15

#define SPW_ROOM_POINTS 32

/* How long the paused culprit is given for room to come back. */
#define SPW_END_AFTER_S 2

/* The last few readings. Starts zeroed. */
typedef struct
{
  double times_s[SPW_ROOM_POINTS];
  int64_t rooms[SPW_ROOM_POINTS];
  unsigned n_added;
} SpwRoomTrace;

int64_t spw_room_parse_reclaimable (const char *meminfo, const char *arcstats);
int64_t spw_room_parse (const char *meminfo, const char *arcstats);
int64_t spw_room_get_limit (int64_t ram);

void spw_room_trace_add (SpwRoomTrace *self, double now_s, int64_t room);
bool spw_room_trace_is_running_out (const SpwRoomTrace *self, int64_t limit);

typedef enum
{
  SPW_STEP_WAIT,
  SPW_STEP_PAUSE,
  SPW_STEP_END,
} SpwStep;

SpwStep
spw_room_choose_step (const SpwRoomTrace *trace, int64_t limit, double paused_for_s, bool may_end);
