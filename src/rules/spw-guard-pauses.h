/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The part of the guard's rule that pauses a job for what came before it, or for a claim, and that
 * undoes pauses. */

#pragma once

#include "rules/spw-guard-context.h"

void spw_guard_judge_newcomers (SpwGuardContext *context);
void spw_guard_judge_claims (SpwGuardContext *context, guint gpu);
void spw_guard_review_pauses (SpwGuardContext *context);
void spw_guard_adopt (SpwGuardContext *context, const SpwRemedy *orphan);
