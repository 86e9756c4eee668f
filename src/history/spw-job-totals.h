/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What each user's jobs add up to. */

#pragma once

#include "base/json/spw-json-fields.h"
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

/* Each returns: (transfer full): an array of SpwUserTotal, with most time on the GPUs first. */
GPtrArray *spw_job_totals_by_user (const GPtrArray *records, const SpwJobQuery *query);
GPtrArray *spw_user_totals_new (void);

void spw_user_totals_add_json (GPtrArray *totals, JsonNode *list);
