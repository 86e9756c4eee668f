/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides whether VRAM is overflowing into system RAM. docs/dev/rules.md gives the three signs. */

#pragma once

#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

typedef struct _SpwSpillRule SpwSpillRule;

SpwSpillRule *spw_spill_rule_new (void);
void spw_spill_rule_free (SpwSpillRule *self);
void spw_spill_rule_interrupt (SpwSpillRule *self);
SpwSpill spw_spill_rule_judge (SpwSpillRule *self,
                               const SpwDeviceSample *device,
                               SpwLevel level,
                               double now_s);
