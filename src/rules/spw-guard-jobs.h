/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The jobs that the guard knows, each followed from one sample to the next by its processes. */

#pragma once

#include "base/spw-streak.h"
#include "rules/spw-step.h"
#include "snapshot/spw-verdict.h"

typedef struct
{
  gint32 serial; /* by which the sentinel knows it */

  /* Of the last sample that had it. */
  gint64 id;
  GArray *ids; /* of SpwProcessId */
  gboolean has_new_process;
  gint64 size; /* VRAM plus GTT, on all GPUs */
  gint64 uid;
  gint64 shell;    /* that would see it stop, since its own child holds a GPU; else unknown */
  char *device_id; /* where its largest process is */

  /* These point into the newest sample, and are NULL if that does not have it. */
  GPtrArray *processes;
  const SpwProcessSample *largest;

  double first_seen_s;
  double started_s;
  double rose_s;   /* of the last sample in which it held more than in the one before */
  SpwRemedy *last; /* its last pause, resume or end; with no kind, a failure. Nullable */
  double last_s;
  guint n_danger_pauses;
  gint64 size_when_resumed;
  gint64 size_when_short; /* unknown unless room has been short of late */
  SpwStreak recovery;
  SpwTarget target; /* as the sentinel would have it, in a dry run */
} SpwGuardJob;

/* Starts zeroed. */
typedef struct
{
  GPtrArray *all;     /* of SpwGuardJob */
  GHashTable *by_pid; /* each process of each */
  gint32 last_serial;
} SpwGuardJobs;

void spw_guard_jobs_clear (SpwGuardJobs *self);
void spw_guard_jobs_update (SpwGuardJobs *self, const SpwSnapshot *snapshot);
void spw_guard_jobs_leave_sample (SpwGuardJobs *self);

/* Each returns: (transfer none) (nullable) */
SpwGuardJob *spw_guard_jobs_find (const SpwGuardJobs *self, const SpwProcessSample *process);
SpwGuardJob *spw_guard_jobs_look_up (const SpwGuardJobs *self, gint32 serial);

gboolean spw_guard_job_is (const SpwGuardJob *self, SpwRemedyKind kind);
gboolean spw_guard_job_is_stopped (const SpwGuardJob *self);
gboolean spw_gpu_is_blind (const SpwSnapshot *snapshot, const char *id);
