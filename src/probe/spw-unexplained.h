/* SPDX-License-Identifier: GPL-3.0-or-later */

/* RAM that the kernel lists under no heading, which is where NVIDIA's driver spills to. Only its
 * growth means anything. */

#pragma once

#include "snapshot/spw-snapshot.h"

gint64 spw_unexplained_read_host (const char *sysroot);
void spw_unexplained_read_cgroup (const char *sysroot, SpwProcessSample *process);
