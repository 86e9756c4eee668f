/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Writes what a server has said into a snapshot, and names the processes after its models. */

#pragma once

#include "probe/servers/spw-server.h"
#include "snapshot/spw-snapshot.h"

void spw_server_report (const SpwServer *server, const GPtrArray *processes, SpwSnapshot *snapshot);
