/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the processes of a job, on whichever GPUs they are. The job rule says what a job is. */

#pragma once

#include "snapshot/spw-snapshot.h"

/* Each returns: (transfer none) (nullable) */
const SpwProcessSample *spw_job_find_paused (const SpwSnapshot *snapshot, gint64 job);
const SpwProcessSample *spw_job_find (const SpwSnapshot *snapshot, gint64 pid);

/* Each returns: (transfer container) */
GArray *spw_app_list_jobs (const SpwProcessSample *app);
GPtrArray *spw_job_list_processes (const SpwSnapshot *snapshot, gint64 job);

gboolean spw_processes_share_mps (const SpwSnapshot *snapshot, const GPtrArray *processes);
