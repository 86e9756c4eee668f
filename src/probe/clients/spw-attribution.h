/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Works out who holds what, from DRM clients and from what the drivers report themselves.
 * The scan and the identities are NULL while their tasks have no result. */

#pragma once

#include "probe/clients/spw-client-scan.h"
#include "probe/processes/spw-identity.h"
#include "snapshot/spw-snapshot.h"

GArray *spw_attribution_list_pids (const SpwSnapshot *snapshot, const SpwClientScan *scan);
void spw_attribution_add_processes (SpwSnapshot *snapshot,
                                    const SpwClientScan *scan,
                                    const SpwIdentities *identities);
