/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells which processes have begun, mostly without listing /proc: the kernel hands PIDs out in
 * order, and says which was the last. */

#pragma once

#include "probe/processes/spw-procfs.h"

typedef struct _SpwNewcomers SpwNewcomers;

SpwNewcomers *spw_newcomers_new (const SpwProcfs *procfs);
void spw_newcomers_free (SpwNewcomers *self);
gboolean spw_newcomers_list (SpwNewcomers *self, GArray *pids);
gboolean spw_newcomers_include (const SpwNewcomers *self, int pid);
