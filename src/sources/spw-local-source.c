/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/spw-local-source.h"

#include "probe/spw-probe.h"

#define DEFAULT_INTERVAL_S 1.0

/* Long enough for CPU time, which moves in hundredths of a second, to give a rate. */
#define QUICK_INTERVAL_S 0.25

struct _SpwLocalSource
{
  SpwSource parent_instance;

  char *sysroot;
  SpwProbe *probe; /* belongs to the task while one is in flight */
  SpwPace pace;
  gboolean running;
  gboolean in_flight;
  gboolean has_rates;
  gint64 due_us; /* when the last sample was due */
  guint timer_id;
};

typedef struct
{
  SpwProbe *probe;
  double interval_s;
  SpwProbeFlags flags;
} Request;

G_DEFINE_FINAL_TYPE (SpwLocalSource, spw_local_source, SPW_TYPE_SOURCE)

static void begin_sample (SpwLocalSource *self);

static double
get_interval (SpwLocalSource *self)
{
  return self->pace == SPW_PACE_QUICK ? QUICK_INTERVAL_S
                                      : spw_source_get_interval (SPW_SOURCE (self));
}

static gint64
get_next_due (SpwLocalSource *self)
{
  return self->due_us + (gint64) (get_interval (self) * G_USEC_PER_SEC);
}

static void
timer_cb (gpointer user_data)
{
  SpwLocalSource *self = user_data;

  /* Counting from when it was due keeps the pace from drifting; a late sample is not made up for.
   */
  self->timer_id = 0;
  self->due_us = MAX (get_next_due (self), g_get_monotonic_time () - 20 * G_TIME_SPAN_MILLISECOND);
  begin_sample (self);
}

static void
schedule (SpwLocalSource *self)
{
  gint64 wait_us = MAX (get_next_due (self) - g_get_monotonic_time (), 0);

  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (self->running && !self->in_flight)
    self->timer_id = g_timeout_add_once ((guint) (wait_us / 1000), timer_cb, self);
}

static void
sample_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const Request *request = data;

  g_task_return_pointer (task,
                         spw_probe_sample (request->probe, request->interval_s, request->flags),
                         (GDestroyNotify) spw_snapshot_unref);
}

static void
sample_ready_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (source);
  g_autoptr (SpwSnapshot) snapshot = g_task_propagate_pointer (G_TASK (result), NULL);
  gboolean is_wanted = self->running && (self->has_rates || self->pace == SPW_PACE_STEADY);

  self->in_flight = FALSE;
  self->has_rates = TRUE;
  schedule (self);

  if (is_wanted)
    spw_source_emit_snapshot (SPW_SOURCE (self), snapshot);
}

static void
begin_sample (SpwLocalSource *self)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, sample_ready_cb, NULL);
  Request request = { self->probe, get_interval (self),
                      self->pace == SPW_PACE_QUICK ? SPW_PROBE_PATIENT : SPW_PROBE_NONE };

  self->in_flight = TRUE;
  g_task_set_source_tag (task, begin_sample);
  g_task_set_task_data (task, g_memdup2 (&request, sizeof request), g_free);
  g_task_run_in_thread (task, sample_in_thread);
}

static void
spw_local_source_start (SpwSource *source, SpwPace pace)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (source);

  if (self->probe == NULL)
    self->probe = spw_probe_new (self->sysroot);

  self->pace = pace;
  self->running = TRUE;
  self->due_us = g_get_monotonic_time ();
  if (!self->in_flight)
    begin_sample (self);
}

static void
spw_local_source_stop (SpwSource *source)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (source);

  self->running = FALSE;
  g_clear_handle_id (&self->timer_id, g_source_remove);
}

static void
spw_local_source_interval_changed (SpwSource *source)
{
  schedule (SPW_LOCAL_SOURCE (source));
}

static void
spw_local_source_finalize (GObject *object)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (object);

  g_clear_pointer (&self->probe, spw_probe_free);
  g_free (self->sysroot);

  G_OBJECT_CLASS (spw_local_source_parent_class)->finalize (object);
}

static void
spw_local_source_class_init (SpwLocalSourceClass *klass)
{
  SpwSourceClass *source_class = SPW_SOURCE_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_local_source_finalize;
  source_class->start = spw_local_source_start;
  source_class->stop = spw_local_source_stop;
  source_class->interval_changed = spw_local_source_interval_changed;
}

static void
spw_local_source_init (SpwLocalSource *self)
{
  spw_source_set_interval (SPW_SOURCE (self), DEFAULT_INTERVAL_S);
}

/* @sysroot is an absolute path, or NULL for this machine. */
SpwSource *
spw_local_source_new (const char *sysroot)
{
  SpwLocalSource *self = g_object_new (SPW_TYPE_LOCAL_SOURCE, NULL);

  self->sysroot = g_strdup (sysroot);
  spw_source_describe (SPW_SOURCE (self), sysroot != NULL ? SPW_SOURCE_SYSROOT : SPW_SOURCE_MACHINE,
                       sysroot);

  return SPW_SOURCE (self);
}
