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
  GDestroyNotify free_state; /* on the task's thread */
  GDestroyNotify free_input; /* nullable */
  GDestroyNotify free_result;
} SpwTaskType;

typedef enum
{
  SPW_TASK_IDLE,
  SPW_TASK_READING,
  SPW_TASK_STARTING, /* a driver, which can take many seconds without being hung */
  SPW_TASK_QUEUING,  /* for a library that takes one call at a time */
} SpwTaskPhase;

typedef struct _SpwTask SpwTask;

SpwTask *spw_task_new (const SpwTaskType *type, gpointer state);
void spw_task_abandon (SpwTask *self);
void spw_task_let_idle_finish (void);
void spw_task_start (SpwTask *self, gpointer input, gint64 patience_us);
gconstpointer spw_task_wait (SpwTask *self);
gconstpointer spw_task_wait_with_phase (SpwTask *self, SpwTaskPhase *phase);
gboolean spw_task_is_stalled (SpwTask *self, gint64 after_us);
SpwTaskPhase spw_task_get_phase (SpwTask *self);

void spw_task_enter_phase (SpwTaskPhase phase);
