/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the claims for each sample. It is a task, since /tmp and the users' names can both hang. */

#pragma once

#include "probe/spw-task.h"
#include "snapshot/spw-snapshot.h"

/* Returns: (transfer full) */
SpwTask *spw_claims_task_new (const char *sysroot);
void spw_claims_task_collect (SpwTask *task, SpwSnapshot *snapshot);
