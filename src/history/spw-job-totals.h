/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What each user's jobs add up to. */

#pragma once

#include "history/spw-job-record.h"

typedef struct
{
  char *user; /* nullable */
  gint64 jobs;
  gint64 gpu_s;
  gint64 busy_s; /* unknown if no job's load is known */
  gint64 peak;   /* of the largest job */
} SpwUserTotal;

extern const SpwField spw_user_total_fields[];

/* Returns: (transfer full): an array of SpwUserTotal, with most time on the GPUs first. */
GPtrArray *spw_job_totals_by_user (const GPtrArray *records, const SpwJobQuery *query);
