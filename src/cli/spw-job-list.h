/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gathers jobs from the store, from samples and from the queue. */

#pragma once

#include "history/spw-job-tracker.h"

typedef struct
{
  SpwJobTracker *tracker;
  GPtrArray *records; /* of SpwJobRecord */
  SpwDroppedJobs dropped;
} SpwJobList;

void spw_job_list_init (SpwJobList *self);
void spw_job_list_clear (SpwJobList *self);
gboolean spw_job_list_read_store (SpwJobList *self,
                                  const char *path,
                                  const SpwSnapshot *snapshot,
                                  const SpwJobQuery *query,
                                  GError **error);
void spw_job_list_finish (SpwJobList *self,
                          const SpwSnapshot *last,
                          gboolean is_live,
                          const SpwJobQuery *query);
