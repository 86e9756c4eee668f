/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The part of the guard's rule that answers a danger: it unloads what is idle, and chooses the
 * sentinel's targets. */

#pragma once

#include "rules/spw-guard-context.h"
#include "rules/spw-trace.h"

/* Starts zeroed. */
typedef struct
{
  SpwRamWatch watch;
  SpwTrace *rooms;  /* over the last minute; nullable */
  GArray *chosen;   /* of SpwGuardTarget, by the last sample that told of each GPU; nullable */
  gboolean is_held; /* GPUs held enough of the RAM in it for a danger */

  /* Of a shortage of room that still lasts. */
  gboolean is_short;
  double began_s; /* -INFINITY if that was before watching began */
  double last_s;
  SpwStreak helpless; /* no job is to blame, and nothing is unloaded */
  gboolean is_told;
} SpwGuardRam;

void spw_guard_ram_clear (SpwGuardRam *self);
void spw_guard_ram_disarm (SpwGuardRam *self);
void spw_guard_ram_follow (SpwGuardRam *self, const SpwSnapshot *snapshot);
void spw_guard_ram_judge (SpwGuardRam *self, SpwGuardContext *context);
void spw_guard_ram_arm (SpwGuardRam *self, SpwGuardContext *context);
