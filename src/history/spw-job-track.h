/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps the record of one running job up to date. */

#pragma once

#include "history/spw-job-baseline.h"
#include "history/spw-job-record.h"

typedef struct
{
  SpwJobRecord *record;
  gint64 job;          /* its number now; the record keeps the first */
  gboolean is_adopted; /* its record is an earlier watcher's, and no sample has had it since */
  gboolean has_been_seen;
  gboolean is_hoarding; /* it holds a tenth of a GPU, and is no server or desktop */
  gboolean is_ollamas;  /* it has been seen to run a model for Ollama */
  gint64 noted_ms;      /* when its progress was last told */

  GStrv slots; /* the ids of those that it has used; nullable */
  SpwJobBaseline *baseline;
  double seen_s;
  double whole_s; /* when its record last took a sample's figures */
} SpwJobTrack;

/* Each returns: (transfer full) */
SpwJobTrack *spw_job_track_new (gint64 job, gint64 time_ms);
SpwJobTrack *spw_job_track_new_from_record (const SpwJobRecord *record);

void spw_job_track_free (SpwJobTrack *self);
void spw_job_track_follow (SpwJobTrack *self, const SpwSnapshot *snapshot, const GArray *shares);
