/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Room is the RAM that can be had without swapping. For the sentinel's sake this needs only libc,
 * and allocates nothing. Sizes are bytes, and -1 is unknown. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SPW_ROOM_POINTS 32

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
bool spw_room_is_scarce (int64_t room, int64_t ram);
int64_t spw_room_parse_stall (const char *pressure);

void spw_room_trace_add (SpwRoomTrace *self, double now_s, int64_t room);
int64_t spw_room_trace_get (const SpwRoomTrace *self, unsigned age);
bool spw_room_trace_falls_short (const SpwRoomTrace *self, int64_t limit, double within_s);
