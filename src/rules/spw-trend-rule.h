/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Follows where memory is heading: how each process has changed, and when it will be full. */

#pragma once

#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

typedef struct _SpwTrendRule SpwTrendRule;

SpwTrendRule *spw_trend_rule_new (void);
void spw_trend_rule_free (SpwTrendRule *self);
void spw_trend_rule_interrupt (SpwTrendRule *self);
gint64 spw_trend_rule_recall (SpwTrendRule *self, gint64 pid, double time_s);
void spw_trend_rule_judge (SpwTrendRule *self,
                           const SpwDeviceSample *device,
                           double now_s,
                           double interval_s,
                           SpwDeviceVerdict *verdict);
