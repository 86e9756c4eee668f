/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the models that a server has put partly on the CPU, which is how Ollama overflows. */

#pragma once

#include "rules/spw-policy.h"

typedef struct _SpwOffloadRule SpwOffloadRule;

/* Returns: (transfer full) */
SpwOffloadRule *spw_offload_rule_new (void);
void spw_offload_rule_free (SpwOffloadRule *self);
void spw_offload_rule_judge (SpwOffloadRule *self,
                             const SpwSnapshot *snapshot,
                             const SpwPolicy *policy,
                             SpwVerdict *verdict);
