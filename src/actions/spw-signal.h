/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Signals a process, and never another one that has got its PID since. */

#pragma once

#include "probe/processes/spw-procfs.h"

/* Returns: (transfer full): a pidfd of the process, or -1 with errno set. That is ESRCH if it has
 * gone, and ESTALE if the PID is now another's. */
int spw_signal_send (const SpwProcfs *procfs, gint64 pid, gint64 start_ticks, int number);
