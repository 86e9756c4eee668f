/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The thread sleeps on a timerfd, since that can be set without waking it. */

#include "probe/spw-sampler.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

typedef enum
{
  STATE_IDLE,
  STATE_ORDERED,
  STATE_SAMPLING, /* the probe is the thread's */
  STATE_DONE,
} State;

struct _SpwSampler
{
  SpwSampleCallback callback;
  gpointer user_data;
  GSource *alarm; /* ready when a sample is done */
  int timer_fd;

  GMutex lock; /* guards the rest */
  SpwProbe *probe;
  gboolean is_freed;
  State state;
  SpwSampleOrder order;
  gint64 began_us;
  SpwSnapshot *snapshot;
};

static void
sampler_clear (gpointer data)
{
  SpwSampler *self = data;

  g_clear_pointer (&self->probe, spw_probe_free);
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

/* Takes the sample that is due, if there is one. Returns FALSE once the sampler has been freed. */
static gboolean
carry_out_order (SpwSampler *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  SpwSnapshot *snapshot;

  if (self->is_freed || self->state != STATE_ORDERED)
    return !self->is_freed;

  self->began_us = g_get_monotonic_time ();
  self->state = STATE_SAMPLING;
  g_mutex_unlock (&self->lock);
  snapshot = spw_probe_sample (self->probe, self->order.interval_s, self->order.flags);
  g_mutex_lock (&self->lock);

  self->snapshot = snapshot;
  self->state = STATE_DONE;
  if (!self->is_freed)
    g_source_set_ready_time (self->alarm, 0);

  return !self->is_freed;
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

static gboolean
alarm_cb (gpointer user_data)
{
  SpwSampler *self = user_data;
  SpwSnapshot *snapshot;
  gint64 late_us;

  g_mutex_lock (&self->lock);
  g_source_set_ready_time (self->alarm, -1);
  snapshot = g_steal_pointer (&self->snapshot);
  late_us = self->began_us - self->order.due_us;
  self->state = STATE_IDLE;
  g_mutex_unlock (&self->lock);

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
  g_thread_unref (g_thread_new ("spw-sampler", sampler_thread, g_atomic_rc_box_acquire (self)));

  return self;
}

/* Stops sampling. It does not wait for a sample in flight, whose thread then frees the probe. */
void
spw_sampler_free (SpwSampler *self)
{
  SpwProbe *probe = NULL;

  g_mutex_lock (&self->lock);
  self->is_freed = TRUE;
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
  set_timer (self, order->due_us);

  return TRUE;
}

/* Cancels an order that is not yet due. A sample that has begun is still handed over. */
void
spw_sampler_cancel (SpwSampler *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->state == STATE_ORDERED)
    self->state = STATE_IDLE;
}
