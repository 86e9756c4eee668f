/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard's rule reads from one sample: where RAM is in danger, and whom it may touch. */

#pragma once

#include "rules/spw-guard-log.h"
#include "rules/spw-guard-rule.h"

/* One GPU as the guard sees it. All of it is borrowed. */
typedef struct
{
  const SpwGuardPolicy *policy;
  const SpwGuardLog *log;
  const SpwSnapshot *snapshot;
  const SpwDeviceSample *device;
  const SpwDeviceVerdict *verdict;
} SpwGuardContext;

/* The higher rank is more to blame, and of equal ranks the larger size. */
typedef struct
{
  int rank;
  gint64 size;
} SpwBlame;

SpwGuardMode spw_guard_context_get_mode (const SpwGuardContext *self);
gint64 spw_guard_context_get_held_in_ram (const SpwGuardContext *self);
gboolean spw_guard_context_has_recent_culprit (const SpwGuardContext *self);
SpwBlame spw_guard_context_weigh_blame (const SpwGuardContext *self);
gboolean spw_guard_context_protects (const SpwGuardContext *self, const SpwProcessSample *process);
SpwObstacle spw_guard_context_find_obstacle (const SpwGuardContext *self,
                                             const SpwProcessSample *process);

/* Returns: (transfer none) (nullable) */
const SpwProcessSample *spw_guard_context_find_target (const SpwGuardContext *self);
const SpwOffer *
spw_guard_context_find_idle_model (const SpwGuardContext *self, gint64 size, gboolean or_less);

/* Returns: (transfer full) */
SpwRemedy *spw_guard_context_create_remedy (const SpwGuardContext *self,
                                            SpwCause cause,
                                            const SpwOffer *offer);
