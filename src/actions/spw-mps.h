/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The clients of NVIDIA's Multi-Process Service (MPS) share one server. If one dies with work on
 * the GPU, the others can hang or get wrong results, unless the server has let go of it first. */

#pragma once

#include "probe/processes/spw-procfs.h"
#include "snapshot/spw-snapshot.h"

gboolean
spw_mps_terminate_clients (const SpwProcfs *procfs, const GPtrArray *processes, GError **error);
