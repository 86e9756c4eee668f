/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one command that spillwayctl runs, with all that it starts. It shares our process group, so
 * the terminal is its as much as ours; and its orphans become our children, so none gets away. */

#pragma once

#include "snapshot/spw-snapshot.h"

#define SPW_CHILD_RUNS (-1)

gboolean spw_child_start (GStrv arguments, GStrv environment, int stdout_fd, GError **error);
int spw_child_get_status (void);
gint64 spw_child_sum_held (const SpwDeviceSample *device);
gboolean spw_child_stop (void);
