/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One job's place in the queue, and then its claim. A job that states no need has neither, and only
 * gets its GPUs chosen. */

#pragma once

#include "cli/run/spw-placement.h"

typedef struct _SpwWaiter SpwWaiter;

/* Returns: (transfer full): a waiter whose place in the queue is that of this moment. */
SpwWaiter *spw_waiter_new (SpwCli *cli, const SpwRunOptions *options);
void spw_waiter_free (SpwWaiter *self);

/* Returns: (transfer full) (nullable) */
GStrv spw_waiter_wait (SpwWaiter *self, SpwPlacement *placement);
const char *spw_waiter_get_claim_id (const SpwWaiter *self);
void spw_waiter_set_taken (SpwWaiter *self, const char *gpu, gint64 held);
void spw_waiter_release (SpwWaiter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwWaiter, spw_waiter_free)
