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
} SpwSituation;

/* The higher rank is more to blame, and of equal ranks the larger size. */
typedef struct
{
  int rank;
  gint64 size;
} SpwBlame;

SpwGuardMode spw_situation_get_mode (const SpwSituation *self);
gint64 spw_situation_get_held_in_ram (const SpwSituation *self);
gboolean spw_situation_has_climber (const SpwSituation *self);
SpwBlame spw_situation_weigh_blame (const SpwSituation *self);
gboolean spw_situation_protects (const SpwSituation *self, const SpwProcessSample *process);
SpwObstacle spw_situation_find_obstacle (const SpwSituation *self, const SpwProcessSample *process);

/* Returns: (transfer none) (nullable) */
const SpwProcessSample *spw_situation_find_suspect (const SpwSituation *self);
const SpwOffer *
spw_situation_find_idle_model (const SpwSituation *self, gint64 size, gboolean or_less);

/* Returns: (transfer full) */
SpwRemedy *
spw_situation_create_remedy (const SpwSituation *self, SpwCause cause, const SpwOffer *offer);
