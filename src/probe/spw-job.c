/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-job.h"

#include "probe/spw-fd-cache.h"
#include "probe/spw-layout-cache.h"

#define CLEANUP_PATIENCE_US (250 * G_TIME_SPAN_MILLISECOND)

/* NVIDIA's driver takes up to 3 s for each GPU, and a machine can have sixteen. */
#define START_STALLED_AFTER_US G_TIME_SPAN_MINUTE

/* A job that took longer is left to its own thread, beside the others. */
#define QUICK_US (20 * G_TIME_SPAN_MILLISECOND)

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
  SpwLayoutCache *layout;

  GMutex lock; /* guards the rest */
  GCond has_work;
  GCond has_finished;
  gboolean running;
  gboolean is_lent;  /* it is running ahead, on another's thread */
  gboolean is_ahead; /* and has not been started since */
  gboolean is_quick; /* its last run was */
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

  while (self->is_lent || (!self->running && !self->abandoned))
    g_cond_wait (&self->has_work, &self->lock);

  return !self->abandoned;
}

/* Returns whether the result equals the one that the owner has. */
static gboolean
run (SpwJob *self)
{
  gint64 start_us = g_get_monotonic_time ();
  gboolean is_as_before;
  gpointer result;

  g_private_set (&own_job, self);
  spw_fd_cache_begin_round (self->files);
  spw_layout_cache_begin_round (self->layout);
  result = self->type->run (self->state, self->input);
  spw_layout_cache_end_round ();
  spw_fd_cache_end_round ();
  g_private_set (&own_job, NULL);

  g_mutex_lock (&self->lock);
  is_as_before = self->type->equal_results == NULL ||
                 (self->result != NULL && self->type->equal_results (self->result, result));
  replace (&self->finished, result, self->type->free_result);
  self->is_quick = g_get_monotonic_time () - start_us < QUICK_US;
  self->running = self->is_lent = FALSE;
  if (self->abandoned)
    g_cond_signal (&self->has_work);
  g_mutex_unlock (&self->lock);
  g_cond_signal (&self->has_finished);

  return is_as_before;
}

static gpointer
job_thread (gpointer data)
{
  SpwJob *self = data;

  while (wait_for_work (self))
    run (self);

  self->type->free_state (self->state);
  spw_fd_cache_free (self->files);
  spw_layout_cache_free (self->layout);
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
  self->layout = spw_layout_cache_new ();
  g_cond_init (&self->has_work);
  g_cond_init (&self->has_finished);
  g_thread_unref (g_thread_new (type->name, job_thread, g_atomic_rc_box_acquire (self)));

  return self;
}

/* Never waits: the thread cleans up if and when its read returns. */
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

/* Under the lock. */
static void
begin_run (SpwJob *self, gint64 patience_us)
{
  self->running = TRUE;
  self->phase = SPW_JOB_READING;
  self->phase_since_us = g_get_monotonic_time ();
  self->deadline_us = self->phase_since_us + patience_us;
}

/* Under the lock. */
static gboolean
has_run_ahead (const SpwJob *self, gconstpointer input)
{
  return self->is_ahead && g_get_monotonic_time () < self->deadline_us &&
         self->type->equal_inputs (self->input, input);
}

/* Takes @input, and drops it if the last run is still in flight, or if an equal one has just been
 * run ahead. */
void
spw_job_start (SpwJob *self, gpointer input, gint64 patience_us)
{
  gboolean is_needed;

  g_mutex_lock (&self->lock);
  is_needed = !self->running && !has_run_ahead (self, input);
  self->is_ahead = FALSE;
  if (is_needed)
    {
      replace (&self->input, input, self->type->free_input);
      begin_run (self, patience_us);
    }
  else
    replace (&input, NULL, self->type->free_input);
  g_mutex_unlock (&self->lock);

  if (is_needed)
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

/* Also tells the @phase at the very moment that the result was taken. */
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

/* A list of jobs that may outlive their owner, and be run on any thread. */
GPtrArray *
spw_routine_new (void)
{
  return g_ptr_array_new_with_free_func (job_unref);
}

void
spw_routine_add (GPtrArray *routine, SpwJob *job)
{
  g_ptr_array_add (routine, g_atomic_rc_box_acquire (job));
}

static gboolean
borrow (SpwJob *self, gint64 patience_us)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->running || self->abandoned || !self->is_quick)
    return FALSE;

  self->is_lent = self->is_ahead = TRUE;
  begin_run (self, patience_us);
  return TRUE;
}

/* Runs the jobs in turn on the calling thread, each with its last input, so it can block for ever.
 * What the first finds decides whether the others may run, so it stops unless that one ran and gave
 * the same as before. It also stops once it is late, since their owner will then have gone on. */
void
spw_routine_run_ahead (const GPtrArray *routine, gint64 patience_us)
{
  gint64 late_us = g_get_monotonic_time () + SPW_ROUTINE_LATE_US / 2;

  for (guint i = 0; i < routine->len && g_get_monotonic_time () < late_us; i++)
    {
      gboolean is_as_before = borrow (routine->pdata[i], patience_us) && run (routine->pdata[i]);

      if (i == 0 && !is_as_before)
        return;
    }
}
