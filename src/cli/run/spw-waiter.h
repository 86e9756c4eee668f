/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Waits for a job's turn in the queue, and claims its room. A job that states no need only gets its
 * GPUs chosen. */

#pragma once

#include "cli/spw-gate.h"
#include "queue/spw-own-claim.h"
#include "queue/spw-placement.h"

/* Returns: (transfer full) (nullable) */
GStrv spw_wait_for_turn (SpwCli *cli,
                         const SpwRunOptions *options,
                         SpwOwnClaim *claim,
                         SpwPlacement *placement);
