/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-change-filter.h"

/* Less than the tenth of a GiB that figures are shown in. */
#define NOTABLE_CHANGE (64 * SPW_MIB)

#define AT_LEAST_EVERY_SAMPLES 5
#define AT_LEAST_EVERY_S 4.5

static gboolean
has_moved (gint64 before, gint64 now)
{
  return spw_is_known (before) != spw_is_known (now) || ABS (now - before) >= NOTABLE_CHANGE;
}

static gboolean
are_processes_alike (const SpwDeviceSample *before, const SpwDeviceSample *now)
{
  if (before->processes->len != now->processes->len)
    return FALSE;

  for (guint i = 0; i < now->processes->len; i++)
    {
      const SpwProcessSample *was = g_ptr_array_index (before->processes, i);
      const SpwProcessSample *is = g_ptr_array_index (now->processes, i);

      if (was->pid != is->pid || was->paused != is->paused)
        return FALSE;
    }

  return TRUE;
}

static gboolean
are_devices_alike (const SpwDeviceSample *before, const SpwDeviceSample *now)
{
  return g_str_equal (before->id, now->id) && before->state == now->state &&
         before->stale == now->stale && !has_moved (before->free, now->free) &&
         !has_moved (before->gtt_used, now->gtt_used) && are_processes_alike (before, now);
}

static gboolean
is_calm (const SpwVerdict *verdict)
{
  for (guint i = 0; i < verdict->n_devices; i++)
    if (spw_device_verdict_is_troubled (&verdict->devices[i]))
      return FALSE;

  return verdict->events->len == 0;
}

static gboolean
can_wait (const SpwChangeFilter *self, const SpwSnapshot *now, const SpwVerdict *verdict)
{
  const SpwSnapshot *before = self->snapshot;

  if (before == NULL || !is_calm (self->verdict) || !is_calm (verdict) ||
      !(fabs (now->boottime_s - before->boottime_s) < AT_LEAST_EVERY_S) ||
      before->devices->len != now->devices->len || before->models->len != now->models->len ||
      before->problems->len != now->problems->len)
    return FALSE;

  for (guint i = 0; i < now->devices->len; i++)
    if (!are_devices_alike (before->devices->pdata[i], now->devices->pdata[i]))
      return FALSE;

  return TRUE;
}

/* Call it for each sample. Returns whether this one should be passed on. */
gboolean
spw_change_filter_update (SpwChangeFilter *self, SpwSnapshot *snapshot, SpwVerdict *verdict)
{
  if (++self->n_since < AT_LEAST_EVERY_SAMPLES && can_wait (self, snapshot, verdict))
    return FALSE;

  spw_change_filter_clear (self);
  *self = (SpwChangeFilter){ spw_snapshot_ref (snapshot), spw_verdict_ref (verdict) };
  return TRUE;
}

void
spw_change_filter_clear (SpwChangeFilter *self)
{
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->verdict, spw_verdict_unref);
}
