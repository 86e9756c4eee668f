/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/history/spw-period.h"

#define MIN_FITTED_MS (SPW_MINUTE_MS / 2)
#define MAX_FITTED_MS SPW_HOUR_MS

SpwPeriod
spw_period_fitting (void)
{
  return (SpwPeriod){ .span_ms = MAX_FITTED_MS,
                      .end_ms = SPW_UNKNOWN,
                      .is_fitting = TRUE,
                      .record_begin_ms = SPW_UNKNOWN };
}

SpwPeriod
spw_period_latest (gint64 span_ms)
{
  return (SpwPeriod){ .span_ms = spw_history_range_clamp_span (span_ms), .end_ms = SPW_UNKNOWN };
}

SpwPeriod
spw_period_between (gint64 from_ms, gint64 to_ms)
{
  return (SpwPeriod){ .span_ms = spw_history_range_clamp_span (to_ms - from_ms),
                      .end_ms = MAX (to_ms, 0) };
}

gboolean
spw_period_is_latest (const SpwPeriod *self)
{
  return !spw_is_known (self->end_ms);
}

gint64
spw_period_get_end (const SpwPeriod *self, gint64 now_ms)
{
  return spw_period_is_latest (self) ? now_ms : self->end_ms;
}

gint64
spw_period_get_span (const SpwPeriod *self, gint64 now_ms)
{
  if (!self->is_fitting || !spw_is_known (self->record_begin_ms))
    return self->span_ms;

  return CLAMP (now_ms - self->record_begin_ms, MIN_FITTED_MS, MAX_FITTED_MS);
}

/* Whether nothing before it is kept. */
gboolean
spw_period_is_earliest (const SpwPeriod *self, gint64 now_ms)
{
  gint64 oldest_ms = MAX (now_ms - spw_history_range_clamp_span (G_MAXINT64), 0);

  return spw_period_get_end (self, now_ms) - spw_period_get_span (self, now_ms) <= oldest_ms;
}

/* Moves it by its own length, back for -1 and forward for 1. Once it comes within half of that of
 * the present, which has moved on meanwhile, it follows the present again. */
void
spw_period_step (SpwPeriod *self, int direction, gint64 now_ms)
{
  gint64 span_ms = spw_period_get_span (self, now_ms);
  gint64 end_ms = spw_period_get_end (self, now_ms) + direction * span_ms;

  if (direction > 0 && end_ms + span_ms / 2 >= now_ms)
    *self = spw_period_latest (span_ms);
  else
    *self = spw_period_between (end_ms - span_ms, end_ms);
}

/* Learns from @range where the record begins. Returns TRUE if that makes the period so much shorter
 * that it should be read again. */
gboolean
spw_period_fit (SpwPeriod *self, const SpwHistoryRange *range)
{
  if (!self->is_fitting)
    return FALSE;

  self->record_begin_ms =
      range->buckets->len > 0 ? g_array_index (range->buckets, SpwBucket, 0).time_ms : range->to_ms;
  if (range->to_ms - self->record_begin_ms >= MAX_FITTED_MS - SPW_MINUTE_MS)
    *self = spw_period_latest (MAX_FITTED_MS);

  return range->to_ms - range->from_ms - spw_period_get_span (self, range->to_ms) >
         MIN_FITTED_MS / 2;
}
