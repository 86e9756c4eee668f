/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Carries out what the guard's rule decides on each of a monitor's samples.
 *
 * ::acted (const SpwRemedy *) tells of each remedy, and with no kind of each time that none could
 * help. The remedy has its time and its reason. */

#pragma once

#include "client/spw-monitor.h"

typedef enum
{
  SPW_GUARD_RUN_REAL,
  SPW_GUARD_RUN_DRY,
  SPW_GUARD_RUN_DEMO, /* dry, but it tells the remedies in the demo's figures as if they were its
                         own */
} SpwGuardRun;

#define SPW_TYPE_GUARD (spw_guard_get_type ())
G_DECLARE_FINAL_TYPE (SpwGuard, spw_guard, SPW, GUARD, GObject)

/* Returns: (transfer full) */
SpwGuard *spw_guard_new (SpwMonitor *monitor, SpwGuardRun run);
void spw_guard_configure (SpwGuard *self, const GPtrArray *subscriptions);
SpwGuardMode spw_guard_get_mode (SpwGuard *self);
gboolean spw_guard_judge (SpwGuard *self);
void spw_guard_close (SpwGuard *self);
