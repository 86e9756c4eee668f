/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-job.h"

#include "probe/spw-fd-cache.h"

#define CLEANUP_PATIENCE_US (250 * G_TIME_SPAN_MILLISECOND)

/* NVIDIA's driver takes up to 3 s for each GPU, and a machine can have sixteen. */
#define START_STALLED_AFTER_US G_TIME_SPAN_MINUTE

static GPrivate own_job;

/* Jobs that were abandoned while idle, and whose threads are still cleaning up. */
static GMutex cleanup_lock;
static GCond cleanup_done;
static guint n_cleaning_up;

struct _SpwJob
{
  const SpwJobType *type;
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
  gpointer finished; /* a result that the owner has not seen yet */
  SpwJobPhase phase; /* while it is running */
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
job_clear (gpointer data)
{
  SpwJob *self = data;

  replace (&self->input, NULL, self->type->free_input);
  replace (&self->finished, NULL, self->type->free_result);
  replace (&self->result, NULL, self->type->free_result);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->has_work);
  g_cond_clear (&self->has_finished);
}

static void
job_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, job_clear);
}

static void
count_cleanup (int change)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cleanup_lock);

  n_cleaning_up += change;
  g_cond_broadcast (&cleanup_done);
}

static gboolean
wait_for_work (SpwJob *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (!self->running && !self->abandoned)
    g_cond_wait (&self->has_work, &self->lock);

  return !self->abandoned;
}

static void
run (SpwJob *self)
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
job_thread (gpointer data)
{
  SpwJob *self = data;

  g_private_set (&own_job, self);
  while (wait_for_work (self))
    run (self);

  g_private_set (&own_job, NULL);
  self->type->free_state (self->state);
  spw_fd_cache_free (self->files);
  if (self->abandoned_idle)
    count_cleanup (-1);
  job_unref (self);

  return NULL;
}

/* Takes @state, which from now on only the job's runs touch. */
SpwJob *
spw_job_new (const SpwJobType *type, gpointer state)
{
  SpwJob *self = g_atomic_rc_box_new0 (SpwJob);

  self->type = type;
  self->state = state;
  g_mutex_init (&self->lock);
  self->files = spw_fd_cache_new ();
  g_cond_init (&self->has_work);
  g_cond_init (&self->has_finished);
  g_thread_unref (g_thread_new (type->name, job_thread, g_atomic_rc_box_acquire (self)));

  return self;
}

/* Drops the job without waiting. Its thread cleans up if and when its read returns. */
void
spw_job_abandon (SpwJob *self)
{
  g_mutex_lock (&self->lock);
  self->abandoned = TRUE;
  self->abandoned_idle = !self->running;
  if (self->abandoned_idle)
    count_cleanup (1);
  g_mutex_unlock (&self->lock);
  g_cond_signal (&self->has_work);
  job_unref (self);
}

/* Gives the jobs that were not reading a moment to shut their libraries down, which must not
 * overlap with the libraries' own exit handlers. */
void
spw_job_let_idle_finish (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cleanup_lock);
  gint64 deadline_us = g_get_monotonic_time () + CLEANUP_PATIENCE_US;

  while (n_cleaning_up > 0 && g_cond_wait_until (&cleanup_done, &cleanup_lock, deadline_us))
    continue;
}

/* Begins a run, which is waited for during @patience_us. Takes @input, and drops it if the last run
 * is still in flight. */
void
spw_job_start (SpwJob *self, gpointer input, gint64 patience_us)
{
  g_mutex_lock (&self->lock);
  if (self->running)
    replace (&input, NULL, self->type->free_input);
  else
    {
      replace (&self->input, input, self->type->free_input);
      self->running = TRUE;
      self->phase = SPW_JOB_READING;
      self->phase_since_us = g_get_monotonic_time ();
      self->deadline_us = self->phase_since_us + patience_us;
    }
  g_mutex_unlock (&self->lock);

  g_cond_signal (&self->has_work);
}

/* Waits for the run in flight until its own deadline, so one that hangs costs time only once.
 * Returns the newest result, which is valid until the next call, or NULL if there is none yet. */
gconstpointer
spw_job_wait (SpwJob *self)
{
  SpwJobPhase phase;

  return spw_job_wait_with_phase (self, &phase);
}

/* As spw_job_wait(), and sets @phase to the one at the very moment that the result was taken. */
gconstpointer
spw_job_wait_with_phase (SpwJob *self, SpwJobPhase *phase)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->running && g_cond_wait_until (&self->has_finished, &self->lock, self->deadline_us))
    continue;

  if (self->finished != NULL)
    replace (&self->result, g_steal_pointer (&self->finished), self->type->free_result);

  *phase = self->running ? self->phase : SPW_JOB_IDLE;
  return self->result;
}

/* Whether the run in flight has made no progress for so long that the last result is out of date.
 * A start is given longer than @after_us. */
gboolean
spw_job_is_stalled (SpwJob *self, gint64 after_us)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 limit_us = self->phase == SPW_JOB_STARTING ? START_STALLED_AFTER_US : after_us;

  return self->running && g_get_monotonic_time () - self->phase_since_us >= limit_us;
}

SpwJobPhase
spw_job_get_phase (SpwJob *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->running ? self->phase : SPW_JOB_IDLE;
}

/* Tells what the calling thread's job is about to do, which counts as progress. It does nothing
 * outside a job. */
void
spw_job_enter_phase (SpwJobPhase phase)
{
  SpwJob *self = g_private_get (&own_job);

  if (self == NULL)
    return;

  g_mutex_lock (&self->lock);
  self->phase = phase;
  self->phase_since_us = g_get_monotonic_time ();
  g_mutex_unlock (&self->lock);
}
