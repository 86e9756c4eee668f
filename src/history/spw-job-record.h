/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The life of one job on the GPUs. It has no command line. Times are Unix time. Ref-counted. */

#pragma once

#include "snapshot/spw-snapshot.h"

#define SPW_JOB_WAITING "waiting"
#define SPW_JOB_RUNNING "running"
#define SPW_JOB_ENDED "ended"

/* A job is recorded once it holds this much. */
#define SPW_LEAST_JOB (256 * SPW_MIB)

/* A shell's status for a command that a signal has killed is this plus the signal's number. */
#define SPW_SIGNAL_STATUS 128

typedef struct
{
  gint64 job;      /* with its beginning, this tells it from all others */
  gint64 begin_ms; /* of the first sample in which it held enough */
  gint64 end_ms;   /* of the last that had it so far */
  char *state;
  GStrv gpus;

  /* Of its largest process. */
  gint64 pid;
  gint64 start_ticks;
  gint64 uid;
  char *user;
  char *label;
  char *workload;

  gint64 peak;
  gint64 held; /* at end_ms, as is the next; of a waiter, what it waits for */
  gint64 free; /* on the fullest of its GPUs */
  gint64 gpu_ms;
  gint64 busy_ms; /* this and the next are unknown if its load is */
  gint64 idle_ms;
  gint64 was_told_idle;
  gint64 exit_status;

  /* The other job that has taken most on its GPUs; there is none without a label. */
  char *grower_label;
  char *grower_user;
  gint64 grower_uid;
  gint64 grower_pid;
  gint64 grew;

  char
      *baseline; /* of one that runs: what the others held at its beginning, for the next watcher */
  guint fullest; /* the index of the GPU that had least free; it is not stored */
  gint64 place;  /* of a waiter in the queue, from 1 */
} SpwJobRecord;

/* Which records are wanted. */
typedef struct
{
  gint64 from_ms; /* those that lasted into this span */
  gint64 to_ms;
  const char *gpu_id; /* nullable */
  const char *search; /* a part of the name, in any case; nullable */
  guint limit;        /* of the newest; 0 for all */
} SpwJobQuery;

/* What a full store has given up. */
typedef struct
{
  gint64 count;
  gint64 until_ms;
} SpwDroppedJobs;

static inline gint64
spw_ms_to_s (gint64 time_ms)
{
  return spw_is_known (time_ms) ? (time_ms + 500) / 1000 : SPW_UNKNOWN;
}

/* They are also the store's columns. */
extern const SpwField spw_job_record_fields[];

/* Each returns: (transfer full) */
SpwJobRecord *spw_job_record_new (void);
SpwJobRecord *spw_job_record_ref (SpwJobRecord *self);
SpwJobRecord *spw_job_record_copy (const SpwJobRecord *self);
GPtrArray *spw_job_records_new (void);

gboolean spw_status_is_failure (gint64 status);

void spw_job_record_unref (SpwJobRecord *self);
void spw_job_record_end (SpwJobRecord *self);
gboolean spw_job_record_is (const SpwJobRecord *self, const char *state);
gboolean spw_job_record_has_failed (const SpwJobRecord *self);
gboolean spw_job_record_was_stopped (const SpwJobRecord *self);
gboolean spw_job_record_matches (const SpwJobRecord *self, const SpwJobQuery *query);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwJobRecord, spw_job_record_unref)
