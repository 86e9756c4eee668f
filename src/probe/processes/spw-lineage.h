/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads a process and its ancestors. It can block, as reading a command line can. */

#pragma once

#include "probe/processes/spw-procfs.h"
#include "rules/spw-job-rule.h"

/* Returns: (transfer full) */
GArray *
spw_lineage_read (const SpwProcfs *procfs, gint64 pid, const SpwProcStat *own, GStrv arguments);

/* Returns: (transfer none) (nullable) */
const SpwRelative *spw_lineage_get_ancestor (const GArray *lineage, guint depth);
