/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The memory limits of a process's control groups, as a container, a slice or Slurm sets them. */

#pragma once

#include "probe/processes/spw-procfs.h"

gint64 spw_memory_limit_read_room (const SpwProcfs *procfs, gint64 pid);
