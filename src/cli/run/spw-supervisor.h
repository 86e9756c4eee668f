/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Watches a job that has started: keeps its claim, its floor and its limit, and reports its peak.
 */

#pragma once

#include "cli/spw-gate.h"
#include "queue/spw-own-claim.h"
#include "queue/spw-placement.h"

int spw_supervise (SpwCli *cli, const SpwRunOptions *options, SpwOwnClaim *claim, GStrv gpus);
