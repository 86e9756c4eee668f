/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Turns free memory over time into a level that does not flap. */

#pragma once

#include "base/spw-streak.h"
#include "rules/spw-policy.h"
#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

/* Starts zeroed. */
typedef struct
{
  SpwLevel level; /* outlasts a few unknown readings */
  gint64 low;     /* the thresholds that it was judged by */
  gint64 critical;
  SpwStreak under_low;
  SpwStreak clear_of_low;
  SpwStreak clear_of_critical;
  SpwStreak unknown;
} SpwLevelRule;

SpwLevel spw_level_rule_get_pressure (const SpwLevelRule *self);
void spw_level_rule_interrupt (SpwLevelRule *self);
void spw_level_rule_judge (SpwLevelRule *self,
                           const SpwDeviceSample *device,
                           const SpwThresholds *thresholds,
                           double now_s,
                           SpwDeviceVerdict *verdict);
