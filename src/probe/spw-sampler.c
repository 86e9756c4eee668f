/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The thread sleeps on a timerfd, which can be set without waking it. It first runs the probe's
 * routine, which can hang in a driver but does not touch the probe. If that is late, the thread is
 * left behind, and a new one takes the sample. */

#include "probe/spw-sampler.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "probe/spw-job.h"

typedef enum
{
  STATE_IDLE,
  STATE_ORDERED,
  STATE_IN_ROUTINE,
  STATE_SAMPLING, /* the probe is the thread's */
  STATE_DONE,
} State;

struct _SpwSampler
{
  SpwSampleCallback callback;
  gpointer user_data;
  GSource *alarm; /* ready when a sample is done, or its routine is late */
  int timer_fd;

  GMutex lock; /* guards the rest */
  SpwProbe *probe;
  GThread *thread; /* the one that counts; NULL once the sampler is freed */
  State state;
  SpwSampleOrder order;
  GPtrArray *routine;
  gint64 began_us;
  SpwSnapshot *snapshot;
};

static void
sampler_clear (gpointer data)
{
  SpwSampler *self = data;

  g_clear_pointer (&self->probe, spw_probe_free);
  g_clear_pointer (&self->routine, g_ptr_array_unref);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_source_unref (self->alarm);
  close (self->timer_fd);
  g_mutex_clear (&self->lock);
}

static void
set_timer (SpwSampler *self, gint64 due_us)
{
  /* A time of 0 would disarm it. */
  gint64 wait_us = MAX (due_us - g_get_monotonic_time (), 1);
  struct itimerspec time = { .it_value = { wait_us / G_USEC_PER_SEC,
                                           wait_us % G_USEC_PER_SEC * 1000 } };

  timerfd_settime (self->timer_fd, 0, &time, NULL);
}

/* This and the next are called with the lock held, and let go of it while they work. */
static void
run_routine (SpwSampler *self)
{
  GPtrArray *routine = g_steal_pointer (&self->routine);

  self->state = STATE_IN_ROUTINE;
  g_mutex_unlock (&self->lock);
  spw_routine_run_ahead (routine, SPW_PROBE_PATIENCE_US);
  g_ptr_array_unref (routine);
  g_mutex_lock (&self->lock);
}

static void
take_sample (SpwSampler *self)
{
  SpwSnapshot *snapshot;

  self->state = STATE_SAMPLING;
  g_mutex_unlock (&self->lock);
  snapshot = spw_probe_sample (self->probe, self->order.interval_s, self->order.flags);
  g_mutex_lock (&self->lock);

  self->snapshot = snapshot;
  self->state = STATE_DONE;
  if (self->thread != NULL)
    g_source_set_ready_time (self->alarm, 0);
}

/* Returns FALSE if the calling thread no longer counts. */
static gboolean
carry_out_order (SpwSampler *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->thread == g_thread_self () && self->state == STATE_ORDERED)
    {
      self->began_us = g_get_monotonic_time ();
      if (self->routine != NULL)
        run_routine (self);
      if (self->thread == g_thread_self ())
        take_sample (self);
    }

  return self->thread == g_thread_self ();
}

static gpointer
sampler_thread (gpointer data)
{
  SpwSampler *self = data;
  guint64 n_expiries;

  while (TEMP_FAILURE_RETRY (read (self->timer_fd, &n_expiries, sizeof n_expiries)) > 0 &&
         carry_out_order (self))
    continue;

  g_atomic_rc_box_release_full (self, sampler_clear);
  return NULL;
}

/* Under the lock. */
static void
replace_thread (SpwSampler *self)
{
  g_clear_pointer (&self->thread, g_thread_unref);
  self->thread = g_thread_new ("spw-sampler", sampler_thread, g_atomic_rc_box_acquire (self));
}

/* Under the lock. The thread itself can begin late, as after a suspend. */
static void
check_routine (SpwSampler *self)
{
  gint64 now_us = g_get_monotonic_time ();

  if (self->state == STATE_IN_ROUTINE && now_us - self->began_us >= SPW_ROUTINE_LATE_US)
    {
      replace_thread (self);
      self->state = STATE_ORDERED;
      set_timer (self, now_us);
    }
  else if (self->state == STATE_IN_ROUTINE)
    g_source_set_ready_time (self->alarm, self->began_us + SPW_ROUTINE_LATE_US);
  else if (self->state == STATE_ORDERED)
    g_source_set_ready_time (self->alarm, now_us + SPW_ROUTINE_LATE_US);
}

static gboolean
alarm_cb (gpointer user_data)
{
  SpwSampler *self = user_data;
  SpwSnapshot *snapshot;
  gint64 late_us;

  g_mutex_lock (&self->lock);
  g_source_set_ready_time (self->alarm, -1);
  check_routine (self);
  snapshot = g_steal_pointer (&self->snapshot);
  late_us = self->began_us - self->order.due_us;
  if (snapshot != NULL)
    self->state = STATE_IDLE;
  g_mutex_unlock (&self->lock);

  if (snapshot != NULL)
    self->callback (snapshot, late_us, self->user_data);

  return G_SOURCE_CONTINUE;
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  return callback (user_data);
}

/* Takes @probe. */
SpwSampler *
spw_sampler_new (SpwProbe *probe, SpwSampleCallback callback, gpointer user_data)
{
  static GSourceFuncs alarm_funcs = { .dispatch = dispatch };
  SpwSampler *self = g_atomic_rc_box_new0 (SpwSampler);

  self->probe = probe;
  self->callback = callback;
  self->user_data = user_data;
  self->timer_fd = timerfd_create (CLOCK_MONOTONIC, TFD_CLOEXEC);
  if (self->timer_fd < 0)
    g_error ("Cannot create a timer: %s", g_strerror (errno));

  self->alarm = g_source_new (&alarm_funcs, sizeof (GSource));
  g_source_set_callback (self->alarm, alarm_cb, self, NULL);
  g_source_attach (self->alarm, g_main_context_get_thread_default ());

  g_mutex_init (&self->lock);
  g_mutex_lock (&self->lock);
  replace_thread (self);
  g_mutex_unlock (&self->lock);

  return self;
}

/* Does not wait for a sample in flight, whose thread then frees the probe. */
void
spw_sampler_free (SpwSampler *self)
{
  SpwProbe *probe = NULL;

  g_mutex_lock (&self->lock);
  g_clear_pointer (&self->thread, g_thread_unref);
  g_source_destroy (self->alarm);
  set_timer (self, 0);
  if (self->state != STATE_SAMPLING)
    probe = g_steal_pointer (&self->probe);
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&probe, spw_probe_free);
  g_atomic_rc_box_release_full (self, sampler_clear);
}

/* Replaces an order that is not yet due. Returns FALSE, and does nothing, during a sample. */
gboolean
spw_sampler_order (SpwSampler *self, const SpwSampleOrder *order)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->state > STATE_ORDERED)
    return FALSE;

  self->state = STATE_ORDERED;
  self->order = *order;
  g_clear_pointer (&self->routine, g_ptr_array_unref);
  self->routine = spw_probe_plan_routine (self->probe, order->flags, order->due_us);
  g_source_set_ready_time (self->alarm, order->due_us + SPW_ROUTINE_LATE_US);
  set_timer (self, order->due_us);

  return TRUE;
}

/* A sample that has begun is still handed over. */
void
spw_sampler_cancel (SpwSampler *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->state == STATE_ORDERED)
    self->state = STATE_IDLE;
}
