/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The job or the pod that a scheduler runs a process in. */

#pragma once

#include "probe/processes/spw-procfs.h"
#include "snapshot/spw-snapshot.h"

void spw_workload_apply (const SpwProcfs *procfs, const char *cgroup, SpwProcessSample *process);
