/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Signals a process, and never another one that has got its PID since. */

#pragma once

#include "actions/spw-action.h"

/* The first two return: (transfer full): a pidfd of the process, or -1 with errno set. That is
 * ESRCH if it has gone, and ESTALE if the PID is now another's. */
int spw_signal_send (const SpwProcfs *procfs, gint64 pid, gint64 start_ticks, int number);
int spw_signal_send_to_row (const SpwProcfs *procfs,
                            const SpwProcessSample *process,
                            const SpwAction *action,
                            int number);
int spw_signal_send_again (int pidfd, int number);

void spw_take_over_from_guard (const SpwProcfs *procfs, const SpwProcessSample *process);
