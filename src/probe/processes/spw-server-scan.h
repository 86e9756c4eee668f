/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gathers the families of the processes that could be model servers. */

#pragma once

#include "probe/processes/spw-identifier.h"
#include "probe/processes/spw-procfs.h"
#include "snapshot/spw-server-process.h"

typedef struct _SpwServerScan SpwServerScan;

SpwServerScan *
spw_server_scan_new (const SpwProcfs *procfs, SpwIdentifier *identifier, SpwServerFilter is_server);
void spw_server_scan_free (SpwServerScan *self);
GPtrArray *spw_server_scan_run (SpwServerScan *self, const GArray *named, const GArray *on_gpu);
