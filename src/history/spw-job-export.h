/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Jobs as JSON and CSV, which docs/dev/json.md describes. */

#pragma once

#include "history/spw-job-totals.h"

#define SPW_JOB_CSV_TITLES                                                                         \
  "state,label,workload,user,pid,gpus,begin,end,peak,held,gpu_s,busy_s,idle_s,exit_status,free_at_end,grower,grower_user,grower_pid,grew,place,need\r\n"
#define SPW_USER_CSV_TITLES "user,jobs,gpu_s,busy_s,peak\r\n"

void spw_job_record_put_members (const SpwJobRecord *self, GString *out);
void spw_job_record_write_csv (const SpwJobRecord *self, GString *out);
void spw_user_total_write_csv (const SpwUserTotal *self, GString *out);
