/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Learns the exit statuses of the GPUs' large holders, from the kernel or else from `spillwayctl
 * run`.
 */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef struct _SpwExitWatch SpwExitWatch;

/* Returns: (transfer full) */
SpwExitWatch *spw_exit_watch_new (const char *sysroot);
void spw_exit_watch_free (SpwExitWatch *self);
void spw_exit_watch_follow (SpwExitWatch *self, SpwSnapshot *snapshot);

void spw_leave_exit_status (gint64 job, int status);
