/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A waiter that cannot start before another one does takes no samples until then. That is what
 * keeps a long queue cheap. */

#pragma once

#include "client/spw-source.h"

/* Starts zeroed. */
typedef struct
{
  struct _SpwLockWait *lock_wait; /* nullable */
} SpwClaimWait;

void
spw_claim_wait_run (SpwClaimWait *self, SpwSource *source, const char *claim_id, double at_most_s);
void spw_claim_wait_clear (SpwClaimWait *self);
