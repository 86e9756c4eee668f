/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Times how long a condition has held without a break. Zeroed memory is a streak not begun. */

#pragma once

#include <glib.h>

typedef struct
{
  gboolean holds;
  double since_s;
} SpwStreak;

/* Records whether the condition holds at @now_s, and tells whether it has for @needed_s. */
static inline gboolean
spw_streak_update (SpwStreak *self, gboolean holds, double now_s, double needed_s)
{
  /* Timers jitter: a sample that is a hair early must not cost a whole interval. */
  const double slack_s = 0.02;

  if (holds && !self->holds)
    self->since_s = now_s;
  self->holds = holds;

  return holds && now_s - self->since_s >= needed_s - slack_s;
}
