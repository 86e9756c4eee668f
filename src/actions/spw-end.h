/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ends a process of this machine through a pidfd, so that a PID that has been reused is never hit.
 */

#pragma once

#include <gio/gio.h>

#include "probe/processes/spw-procfs.h"
#include "snapshot/spw-snapshot.h"

void spw_end_process (const SpwProcfs *procfs,
                      const SpwProcessSample *process,
                      gint64 start_ticks,
                      gboolean force,
                      GTask *task);
