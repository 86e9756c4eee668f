/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Turns samples into the records of jobs. Pure. */

#pragma once

#include "history/spw-job-record.h"

typedef enum
{
  SPW_JOB_BEGAN,
  SPW_JOB_WENT_ON, /* now and then, so that its record can be stored */
  SPW_JOB_FELL_IDLE,
  SPW_JOB_EXITED,
  SPW_JOB_WAS_MISSED, /* it ended while nobody watched */
} SpwJobNews;

/* The tracker goes on changing @record until the job has ended. */
typedef void (*SpwJobFunc) (gpointer user_data, SpwJobRecord *record, SpwJobNews news);

typedef struct _SpwJobTracker SpwJobTracker;

/* Returns: (transfer full) */
SpwJobTracker *spw_job_tracker_new (SpwJobFunc func, gpointer user_data);
void spw_job_tracker_free (SpwJobTracker *self);
void spw_job_tracker_adopt (SpwJobTracker *self, const SpwJobRecord *record);
void spw_job_tracker_update (SpwJobTracker *self, const SpwSnapshot *snapshot);
void spw_job_tracker_flush (SpwJobTracker *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwJobTracker, spw_job_tracker_free)
