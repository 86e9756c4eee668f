/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A piece of reading that may block for ever, on a thread of its own. At most one run is in
 * flight, so threads cannot pile up behind a hung GPU. The functions are for one thread at a time.
 */

#pragma once

#include <glib.h>

/* With a sample each second, a read that hangs is noticed within three. */
#define SPW_STALLED_AFTER_US (1500 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  const char *name;
  gpointer (*run) (gpointer state, gconstpointer input);
  GDestroyNotify free_state; /* on the job's thread */
  GDestroyNotify free_input; /* nullable */
  GDestroyNotify free_result;
} SpwJobType;

typedef enum
{
  SPW_JOB_IDLE,
  SPW_JOB_READING,
  SPW_JOB_STARTING, /* a driver, which can take many seconds without being hung */
  SPW_JOB_QUEUING,  /* for a library that takes one call at a time */
} SpwJobPhase;

typedef struct _SpwJob SpwJob;

SpwJob *spw_job_new (const SpwJobType *type, gpointer state);
void spw_job_abandon (SpwJob *self);
void spw_job_let_idle_finish (void);
void spw_job_start (SpwJob *self, gpointer input, gint64 patience_us);
gconstpointer spw_job_wait (SpwJob *self);
gconstpointer spw_job_wait_with_phase (SpwJob *self, SpwJobPhase *phase);
gboolean spw_job_is_stalled (SpwJob *self, gint64 after_us);
SpwJobPhase spw_job_get_phase (SpwJob *self);

void spw_job_enter_phase (SpwJobPhase phase);
