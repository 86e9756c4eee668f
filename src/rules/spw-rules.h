/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The rules: (state, snapshot, policy) → verdict. They read no clock and no file, and go by the
 * snapshots' own time, so a recording is judged exactly as the live machine was. */

#pragma once

#include "rules/spw-policy.h"
#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

typedef struct _SpwRules SpwRules;

SpwRules *spw_rules_new (void);
void spw_rules_free (SpwRules *self);
SpwVerdict *spw_rules_judge (SpwRules *self, const SpwSnapshot *snapshot, const SpwPolicy *policy);
void spw_rules_forget_notices (SpwRules *self, const char *device_id);
gint64 spw_rules_recall_held (SpwRules *self,
                              const SpwSnapshot *snapshot,
                              const SpwProcessSample *process,
                              double time_s);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwRules, spw_rules_free)
