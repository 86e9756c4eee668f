/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides when each sample must be made durable as it comes: from the moment a GPU is critical or
 * spilling, until its memory has been steady for a minute. */

#pragma once

#include "history/spw-bucket.h"
#include "snapshot/spw-verdict.h"

/* Starts zeroed; one for each GPU. */
typedef struct
{
  SpwSeverity severity;
  gint64 used; /* this and the next as they were when memory last moved */
  gint64 gtt;
  double until_s;
} SpwFlushPolicy;

gboolean spw_flush_policy_update (SpwFlushPolicy *self, const SpwBucket *sample, double now_s);
gboolean spw_flush_policy_is_at_risk (const SpwFlushPolicy *self, double now_s);
