/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells whether a GPU's device nodes are within reach. Sysfs lists all of a host's GPUs, also in a
 * container that was given only some. */

#pragma once

#include "probe/spw-gpu.h"

int spw_nodes_check (const char *sysroot, const GArray *nodes);
int spw_nodes_check_gpu (const SpwGpu *gpu);
