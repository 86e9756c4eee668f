/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides whether a spill puts the machine's RAM at risk, which alone makes it urgent. */

#pragma once

#include "base/spw-streak.h"
#include "snapshot/spw-verdict.h"

/* Starts zeroed. */
typedef struct
{
  gboolean is_at_risk;
  SpwStreak safe;
} SpwRiskRule;

gboolean spw_risk_rule_judge (SpwRiskRule *self,
                              const SpwSnapshot *snapshot,
                              const SpwDeviceSample *device,
                              SpwDeviceVerdict *verdict);
