/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds who is behind a rise, and which models are idle. docs/dev/rules.md defines the culprit. */

#pragma once

#include "snapshot/spw-verdict.h"

typedef struct _SpwCulpritRule SpwCulpritRule;

/* Returns: (transfer full) */
SpwCulpritRule *spw_culprit_rule_new (void);
void spw_culprit_rule_free (SpwCulpritRule *self);
void spw_culprit_rule_judge (SpwCulpritRule *self,
                             const SpwSnapshot *snapshot,
                             const SpwDeviceSample *device,
                             SpwDeviceVerdict *verdict);
