/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-task.h"

#include "probe/spw-fd-cache.h"

#define CLEANUP_PATIENCE_US (250 * G_TIME_SPAN_MILLISECOND)

/* NVIDIA's driver takes up to 3 s for each GPU, and a machine can have sixteen. */
#define START_STALLED_AFTER_US G_TIME_SPAN_MINUTE

static GPrivate own_task;

/* Tasks that were abandoned while idle, and whose threads are still cleaning up. */
static GMutex cleanup_lock;
static GCond cleanup_done;
static guint n_cleaning_up;

struct _SpwTask
{
  const SpwTaskType *type;
  gpointer state; /* this and the next are for the thread that runs it */
  SpwFdCache *files;

  GMutex lock; /* guards the rest */
  GCond has_work;
  GCond has_finished;
  gboolean running;
  gpointer result;
  gboolean abandoned;
  gboolean abandoned_idle;
  gpointer input;
  gpointer finished;  /* a result that the owner has not seen yet */
  SpwTaskPhase phase; /* while it is running */
  gint64 phase_since_us;
  gint64 deadline_us;
};

static void
replace (gpointer *slot, gpointer value, GDestroyNotify destroy)
{
  if (*slot != NULL && destroy != NULL)
    destroy (*slot);
  *slot = value;
}

static void
task_clear (gpointer data)
{
  SpwTask *self = data;

  replace (&self->input, NULL, self->type->free_input);
  replace (&self->finished, NULL, self->type->free_result);
  replace (&self->result, NULL, self->type->free_result);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->has_work);
  g_cond_clear (&self->has_finished);
}

static void
task_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, task_clear);
}

static void
count_cleanup (int change)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cleanup_lock);

  n_cleaning_up += change;
  g_cond_broadcast (&cleanup_done);
}

static gboolean
wait_for_work (SpwTask *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (!self->running && !self->abandoned)
    g_cond_wait (&self->has_work, &self->lock);

  return !self->abandoned;
}

static void
run (SpwTask *self)
{
  gpointer result;

  spw_fd_cache_begin_round (self->files);
  result = self->type->run (self->state, self->input);
  spw_fd_cache_end_round ();

  g_mutex_lock (&self->lock);
  replace (&self->finished, result, self->type->free_result);
  self->running = FALSE;
  g_mutex_unlock (&self->lock);
  g_cond_signal (&self->has_finished);
}

static gpointer
task_thread (gpointer data)
{
  SpwTask *self = data;

  g_private_set (&own_task, self);
  while (wait_for_work (self))
    run (self);

  g_private_set (&own_task, NULL);
  self->type->free_state (self->state);
  spw_fd_cache_free (self->files);
  if (self->abandoned_idle)
    count_cleanup (-1);
  task_unref (self);

  return NULL;
}

/* Takes @state, which from now on only the task's runs touch. */
SpwTask *
spw_task_new (const SpwTaskType *type, gpointer state)
{
  SpwTask *self = g_atomic_rc_box_new0 (SpwTask);

  self->type = type;
  self->state = state;
  g_mutex_init (&self->lock);
  self->files = spw_fd_cache_new ();
  g_cond_init (&self->has_work);
  g_cond_init (&self->has_finished);
  g_thread_unref (g_thread_new (type->name, task_thread, g_atomic_rc_box_acquire (self)));

  return self;
}

/* Drops the task without waiting. Its thread cleans up if and when its read returns. */
void
spw_task_abandon (SpwTask *self)
{
  g_mutex_lock (&self->lock);
  self->abandoned = TRUE;
  self->abandoned_idle = !self->running;
  if (self->abandoned_idle)
    count_cleanup (1);
  g_mutex_unlock (&self->lock);
  g_cond_signal (&self->has_work);
  task_unref (self);
}

/* Gives the tasks that were not reading a moment to shut their libraries down, which must not
 * overlap with the libraries' own exit handlers. */
void
spw_task_let_idle_finish (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cleanup_lock);
  gint64 deadline_us = g_get_monotonic_time () + CLEANUP_PATIENCE_US;

  while (n_cleaning_up > 0 && g_cond_wait_until (&cleanup_done, &cleanup_lock, deadline_us))
    continue;
}

/* Begins a run, which is waited for during @patience_us. Takes @input, and drops it if the last run
 * is still in flight. */
void
spw_task_start (SpwTask *self, gpointer input, gint64 patience_us)
{
  g_mutex_lock (&self->lock);
  if (self->running)
    replace (&input, NULL, self->type->free_input);
  else
    {
      replace (&self->input, input, self->type->free_input);
      self->running = TRUE;
      self->phase = SPW_TASK_READING;
      self->phase_since_us = g_get_monotonic_time ();
      self->deadline_us = self->phase_since_us + patience_us;
    }
  g_mutex_unlock (&self->lock);

  g_cond_signal (&self->has_work);
}

/* Waits for the run in flight until its own deadline, so one that hangs costs time only once.
 * Returns the newest result, which is valid until the next call, or NULL if there is none yet. */
gconstpointer
spw_task_wait (SpwTask *self)
{
  SpwTaskPhase phase;

  return spw_task_wait_with_phase (self, &phase);
}

/* As spw_task_wait(), and sets @phase to the one at the very moment that the result was taken. */
gconstpointer
spw_task_wait_with_phase (SpwTask *self, SpwTaskPhase *phase)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->running && g_cond_wait_until (&self->has_finished, &self->lock, self->deadline_us))
    continue;

  if (self->finished != NULL)
    replace (&self->result, g_steal_pointer (&self->finished), self->type->free_result);

  *phase = self->running ? self->phase : SPW_TASK_IDLE;
  return self->result;
}

/* Whether the run in flight has made no progress for so long that the last result is out of date.
 * A start is given longer than @after_us. */
gboolean
spw_task_is_stalled (SpwTask *self, gint64 after_us)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 limit_us = self->phase == SPW_TASK_STARTING ? START_STALLED_AFTER_US : after_us;

  return self->running && g_get_monotonic_time () - self->phase_since_us >= limit_us;
}

SpwTaskPhase
spw_task_get_phase (SpwTask *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->running ? self->phase : SPW_TASK_IDLE;
}

/* Tells what the calling thread's task is about to do, which counts as progress. It does nothing
 * outside a task. */
void
spw_task_enter_phase (SpwTaskPhase phase)
{
  SpwTask *self = g_private_get (&own_task);

  if (self == NULL)
    return;

  g_mutex_lock (&self->lock);
  self->phase = phase;
  self->phase_since_us = g_get_monotonic_time ();
  g_mutex_unlock (&self->lock);
}
