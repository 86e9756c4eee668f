/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Whose turn it is among the jobs that wait for room. Every waiter works that out for itself, from
 * the same claims. Pure. */

#pragma once

#include "snapshot/spw-snapshot.h"

/* Starts zeroed. */
typedef struct
{
  GStrv gpus;    /* those that it may take now, the best first; NULL if it must wait */
  guint n_ahead; /* waiters that go first on one of its GPUs */
  char *blocker; /* one that goes first on all of them; nullable */

  /* The blocker needs no more than this job, so it goes first whatever happens to the room. */
  gboolean blocker_is_smaller;
} SpwQueueTurn;

void spw_queue_decide (SpwQueueTurn *turn,
                       const SpwSnapshot *snapshot,
                       const GPtrArray *claims,
                       const GPtrArray *own);
void spw_queue_turn_clear (SpwQueueTurn *self);

/* Returns: (transfer container) */
GHashTable *spw_queue_list_yielding (const GPtrArray *claims, const SpwClaim *me);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwQueueTurn, spw_queue_turn_clear)
