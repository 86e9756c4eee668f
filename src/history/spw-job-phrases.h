/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A job's life as words for people. */

#pragma once

#include "history/spw-job-record.h"

/* Each returns: (transfer full) */
char *spw_name_job (const SpwJobRecord *record);
char *spw_describe_job_state (const SpwJobRecord *record);
char *spw_describe_job_memory (const SpwJobRecord *record);
char *spw_describe_job_origin (const SpwJobRecord *record);
char *spw_describe_job (const SpwJobRecord *record);
char *spw_describe_dropped_jobs (const SpwDroppedJobs *dropped);
