/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Carries out what the guard's rule decides on each of a monitor's samples. For the monitor's
 * thread.
 *
 * ::acted (const SpwRemedy *) tells of each remedy, and with no kind of each time that none could
 * help. The remedy has its time and its reason. */

#pragma once

#include "client/spw-monitor.h"

/* Starts zeroed, which follows the settings. */
typedef struct
{
  const char *mode;                   /* as typed, in place of the setting; nullable */
  const char *const *protected_names; /* besides the setting's; nullable */
  gboolean is_dry_run;
  gboolean
      acts_out_demo; /* tell the demo's remedies, which are in its figures, as if they were ours */
} SpwGuardOptions;

#define SPW_TYPE_GUARD (spw_guard_get_type ())
G_DECLARE_FINAL_TYPE (SpwGuard, spw_guard, SPW, GUARD, GObject)

/* Returns: (transfer full) */
SpwGuard *spw_guard_new (SpwMonitor *monitor, const SpwGuardOptions *options);
void spw_guard_configure (SpwGuard *self);
void spw_guard_judge (SpwGuard *self, const char *only_device);
void spw_guard_close (SpwGuard *self);
