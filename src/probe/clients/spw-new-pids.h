/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells which processes have begun, mostly without listing /proc: the kernel hands PIDs out in
 * order, and says which was the last. */

#pragma once

#include "probe/processes/spw-procfs.h"

typedef struct _SpwNewPids SpwNewPids;

SpwNewPids *spw_new_pids_new (const SpwProcfs *procfs);
void spw_new_pids_free (SpwNewPids *self);
gboolean spw_new_pids_list (SpwNewPids *self, GArray *pids);
gboolean spw_new_pids_include (const SpwNewPids *self, int pid);
