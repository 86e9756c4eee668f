/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The last two minutes of one reading. Emits ::changed for each point. */

#pragma once

#include <gio/gio.h>
#include <glib-object.h>

#define SPW_SERIES_SPAN_S 120

typedef struct
{
  double time_s;
  double value;     /* NAN if unknown */
  gboolean follows; /* no sample is missing between the point before and this one */
} SpwPoint;

#define SPW_TYPE_SERIES (spw_series_get_type ())
G_DECLARE_FINAL_TYPE (SpwSeries, spw_series, SPW, SERIES, GObject)

SpwSeries *spw_series_new (void);
void spw_series_add (SpwSeries *self, SpwPoint point, double limit);
const SpwPoint *spw_series_get_points (SpwSeries *self, guint *n_points);
void spw_series_prepend (SpwSeries *self, const SpwPoint *points, guint n_points);
double spw_series_get_max (SpwSeries *self);
double spw_series_get_ceiling (SpwSeries *self);
const SpwPoint *spw_series_find (SpwSeries *self, double age_s, double tolerance_s);
double spw_series_get_peak (SpwSeries *self, guint n_steps, double step_s);
void spw_series_assign (SpwSeries *self, SpwSeries *other);
