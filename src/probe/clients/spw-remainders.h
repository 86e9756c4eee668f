/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reconciles each GPU's totals with its processes: what they share, what they have spilled or
 * parked, and what none of them explains. */

#pragma once

#include "probe/clients/spw-client-scan.h"
#include "snapshot/spw-snapshot.h"

void spw_remainders_add (SpwSnapshot *snapshot, const SpwClientScan *scan);
