/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-client-scan.h"

/* A read of fdinfo that has taken this long when the sample's patience ends is given up. */
#define HUNG_AFTER_US (100 * G_TIME_SPAN_MILLISECOND)

/* Each restart delays the sample, and with it any warning, so one more takes this much patience. */
#define PATIENCE_PER_RESTART_US (400 * G_TIME_SPAN_MILLISECOND)

struct _SpwClientScanner
{
  SpwClientCounter *counter;
  SpwTask *task;
  SpwTask *replaced; /* it has the last result until the other has one; nullable */
  GArray *targets;   /* of the last start; nullable */
  gint64 restarts_left;
};

static gpointer
run_scan (gpointer counter, gconstpointer targets)
{
  return spw_client_counter_scan (counter, targets);
}

static SpwTask *
create_task (SpwClientCounter *counter)
{
  static const SpwTaskType type = {
    "spw-clients",
    run_scan,
    (GDestroyNotify) spw_client_counter_unref,
    (GDestroyNotify) g_array_unref,
    (GDestroyNotify) spw_client_scan_free,
  };

  return spw_task_new (&type, spw_client_counter_ref (counter));
}

/* @names are as in spw_fd_finder_new(). */
SpwClientScanner *
spw_client_scanner_new (const char *sysroot, const char *const *names)
{
  SpwClientScanner *self = g_new0 (SpwClientScanner, 1);

  self->counter = spw_client_counter_new (sysroot, names);
  self->task = create_task (self->counter);
  return self;
}

void
spw_client_scanner_free (SpwClientScanner *self)
{
  spw_client_counter_unref (self->counter);
  spw_task_abandon (self->task);
  g_clear_pointer (&self->replaced, spw_task_abandon);
  g_clear_pointer (&self->targets, g_array_unref);
  g_free (self);
}

/* Takes @targets. */
void
spw_client_scanner_start (SpwClientScanner *self, GArray *targets, gint64 patience_us)
{
  g_clear_pointer (&self->targets, g_array_unref);
  self->targets = targets;
  self->restarts_left = MAX (patience_us / PATIENCE_PER_RESTART_US, 1);
  spw_task_start (self->task, g_array_ref (targets), patience_us);
}

static void
restart (SpwClientScanner *self)
{
  if (self->replaced == NULL)
    self->replaced = self->task;
  else
    spw_task_abandon (self->task);

  self->restarts_left--;
  self->task = create_task (self->counter);
  spw_task_start (self->task, g_array_ref (self->targets), 3 * HUNG_AFTER_US / 2);
}

/* As spw_task_wait(). */
const SpwClientScan *
spw_client_scanner_wait (SpwClientScanner *self)
{
  while (TRUE)
    {
      const SpwClientScan *scan = spw_task_wait (self->task);

      if (scan != NULL)
        g_clear_pointer (&self->replaced, spw_task_abandon);
      if (self->restarts_left == 0 ||
          !spw_client_counter_give_up_read (self->counter, HUNG_AFTER_US))
        return self->replaced != NULL ? spw_task_wait (self->replaced) : scan;

      restart (self);
    }
}

/* Whether the last result as a whole is out of date. */
gboolean
spw_client_scanner_is_stalled (SpwClientScanner *self)
{
  return self->replaced != NULL || spw_task_is_stalled (self->task, SPW_STALLED_AFTER_US);
}

void
spw_client_scanner_set_still (SpwClientScanner *self, gboolean is_still)
{
  spw_client_counter_set_still (self->counter, is_still);
}
