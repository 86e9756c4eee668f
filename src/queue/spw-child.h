/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one command that spillwayctl runs, with all that it starts. It shares our process group, so
 * the terminal is its as much as ours; and its orphans become our children, so none gets away. */

#pragma once

#include "probe/processes/spw-procfs.h"

typedef enum
{
  SPW_CHILD_RUNS,
  SPW_CHILD_LEFT_OTHERS, /* it has ended, but not all that it started */
  SPW_CHILD_GONE,
} SpwChildState;

gboolean
spw_child_start (GStrv arguments, GStrv environment, int stdout_fd, int claim_fd, GError **error);
void spw_child_adopt (GPid pid, gint64 start_ticks, const char *assignment);
SpwChildState spw_child_tend (void);
int spw_child_get_status (void);
gboolean spw_child_was_killed_by (int number);
gboolean spw_child_includes (const SpwProcfs *procfs, gint64 pid);
void spw_child_signal_all (int number);
gboolean spw_child_stop (void);
