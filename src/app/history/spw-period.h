/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The stretch of time that the History page shows. It either follows the present or stays put. */

#pragma once

#include "history/spw-history-range.h"

typedef struct
{
  gint64 span_ms;
  gint64 end_ms; /* unknown while it follows the present */

  /* At first it reaches back only as far as the record does, so that little data fills the chart.
   * That lasts until there is an hour of it, or until the user chooses a span. */
  gboolean is_fitting;
  gint64 record_begin_ms; /* unknown until the last hour has been read */
} SpwPeriod;

SpwPeriod spw_period_fitting (void);
SpwPeriod spw_period_latest (gint64 span_ms);
SpwPeriod spw_period_between (gint64 from_ms, gint64 to_ms);

gint64 spw_period_get_end (const SpwPeriod *self, gint64 now_ms);
gint64 spw_period_get_span (const SpwPeriod *self, gint64 now_ms);
gboolean spw_period_is_latest (const SpwPeriod *self);
gboolean spw_period_is_earliest (const SpwPeriod *self, gint64 now_ms);
void spw_period_step (SpwPeriod *self, int direction, gint64 now_ms);
gboolean spw_period_fit (SpwPeriod *self, const SpwHistoryRange *range);
