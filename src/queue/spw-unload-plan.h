/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Chooses the idle models whose unloading lets a waiting job start. Pure. */

#pragma once

#include "snapshot/spw-verdict.h"

/* All of it is borrowed. */
typedef struct
{
  const SpwSnapshot *snapshot;
  const SpwVerdict *verdict;
  const GPtrArray *own;               /* the job's SpwClaim on each GPU that it could take */
  const char *const *protected_names; /* nullable */
  const GArray *tried;                /* of gint64: the PIDs of models that have been asked to go */
} SpwUnloadPlan;

/* Returns: (transfer none) (nullable) */
const SpwOffer *spw_unload_plan_choose_next (const SpwUnloadPlan *self);
