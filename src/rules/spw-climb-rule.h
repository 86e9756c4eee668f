/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides when a climb is worth a warning, and when it is worth sampling faster. */

#pragma once

#include "snapshot/spw-verdict.h"

typedef struct _SpwClimbRule SpwClimbRule;

/* Returns: (transfer full) */
SpwClimbRule *spw_climb_rule_new (void);
void spw_climb_rule_free (SpwClimbRule *self);
void spw_climb_rule_interrupt (SpwClimbRule *self);
gboolean spw_climb_rule_judge (SpwClimbRule *self,
                               const SpwSnapshot *snapshot,
                               const SpwDeviceSample *device,
                               SpwDeviceVerdict *verdict);
