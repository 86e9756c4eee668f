/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds GPUs by walking sysfs. Unlike drmGetDevices2(), that also sees accelerators, cards that a
 * container has no node for, and sysroots. */

#pragma once

#include "probe/spw-gpu.h"

GPtrArray *spw_discover_gpus (const char *sysroot);
char *spw_explain_no_gpus (const char *sysroot);
char *spw_discover_node_names (const char *sysroot);
GPtrArray *spw_discover_driverless (const char *sysroot);
