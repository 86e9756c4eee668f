/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-client-scan.h"

/* A read of fdinfo that has taken this long when the sample's patience ends is given up. */
#define HUNG_AFTER_US (100 * G_TIME_SPAN_MILLISECOND)

/* Each restart delays the sample, and with it any warning, so one more takes this much patience. */
#define PATIENCE_PER_RESTART_US (400 * G_TIME_SPAN_MILLISECOND)

struct _SpwClientScanner
{
  SpwClientCounter *counter;
  SpwJob *job;
  SpwJob *replaced; /* it has the last result until the other has one; nullable */
  GArray *targets;  /* of the last start; nullable */
  gint64 restarts_left;
};

static gpointer
run_scan (gpointer counter, gconstpointer targets)
{
  return spw_client_counter_scan (counter, targets);
}

static SpwJob *
create_job (SpwClientCounter *counter)
{
  static const SpwJobType type = {
    "spw-clients",
    run_scan,
    (GDestroyNotify) spw_client_counter_unref,
    (GDestroyNotify) g_array_unref,
    (GDestroyNotify) spw_client_scan_free,
  };

  return spw_job_new (&type, spw_client_counter_ref (counter));
}

/* @names are as in spw_fd_finder_new(). */
SpwClientScanner *
spw_client_scanner_new (const char *sysroot, const char *const *names)
{
  SpwClientScanner *self = g_new0 (SpwClientScanner, 1);

  self->counter = spw_client_counter_new (sysroot, names);
  self->job = create_job (self->counter);
  return self;
}

void
spw_client_scanner_free (SpwClientScanner *self)
{
  spw_client_counter_unref (self->counter);
  spw_job_abandon (self->job);
  g_clear_pointer (&self->replaced, spw_job_abandon);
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
  spw_job_start (self->job, g_array_ref (targets), patience_us);
}

static void
restart (SpwClientScanner *self)
{
  if (self->replaced == NULL)
    self->replaced = self->job;
  else
    spw_job_abandon (self->job);

  self->restarts_left--;
  self->job = create_job (self->counter);
  spw_job_start (self->job, g_array_ref (self->targets), 3 * HUNG_AFTER_US / 2);
}

/* As spw_job_wait(). */
const SpwClientScan *
spw_client_scanner_wait (SpwClientScanner *self)
{
  while (TRUE)
    {
      const SpwClientScan *scan = spw_job_wait (self->job);

      if (scan != NULL)
        g_clear_pointer (&self->replaced, spw_job_abandon);
      if (self->restarts_left == 0 ||
          !spw_client_counter_give_up_read (self->counter, HUNG_AFTER_US))
        return self->replaced != NULL ? spw_job_wait (self->replaced) : scan;

      restart (self);
    }
}

/* Whether the last result as a whole is out of date. */
gboolean
spw_client_scanner_is_stalled (SpwClientScanner *self)
{
  return self->replaced != NULL || spw_job_is_stalled (self->job, SPW_STALLED_AFTER_US);
}

void
spw_client_scanner_set_still (SpwClientScanner *self, gboolean is_still)
{
  spw_client_counter_set_still (self->counter, is_still);
}
