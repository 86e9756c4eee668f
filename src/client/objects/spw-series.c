/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-series.h"

#include <math.h>

/* Twice what the shortest interval gives; it only binds on a recording whose clock stands still. */
#define MAX_POINTS 2400

/* Earlier points that end this near are drawn as one line with the later ones. */
#define JOIN_WITHIN_S 5

struct _SpwSeries
{
  GObject parent_instance;

  GArray *points; /* of SpwPoint, oldest first */
  double limit;
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (SpwSeries, spw_series, G_TYPE_OBJECT)

static void
spw_series_finalize (GObject *object)
{
  g_array_unref (SPW_SERIES (object)->points);

  G_OBJECT_CLASS (spw_series_parent_class)->finalize (object);
}

static void
spw_series_class_init (SpwSeriesClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_series_finalize;

  changed_signal = g_signal_new ("changed", SPW_TYPE_SERIES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
spw_series_init (SpwSeries *self)
{
  self->points = g_array_new (FALSE, FALSE, sizeof (SpwPoint));
  self->limit = NAN;
}

SpwSeries *
spw_series_new (void)
{
  return g_object_new (SPW_TYPE_SERIES, NULL);
}

static const SpwPoint *
get_point (SpwSeries *self, guint index)
{
  return &g_array_index (self->points, SpwPoint, index);
}

/* @limit is the most that the reading can be, or NAN. */
void
spw_series_add (SpwSeries *self, SpwPoint point, double limit)
{
  guint n_stale = self->points->len >= MAX_POINTS;

  g_return_if_fail (SPW_IS_SERIES (self));

  /* One point beyond the span stays, so that a line reaches the edge. */
  while (n_stale + 1 < self->points->len &&
         point.time_s - get_point (self, n_stale + 1)->time_s >= SPW_SERIES_SPAN_S)
    n_stale++;
  if (self->points->len > 0 && point.time_s < get_point (self, self->points->len - 1)->time_s)
    n_stale = self->points->len;

  g_array_remove_range (self->points, 0, n_stale);
  g_array_append_val (self->points, point);
  if (!isnan (limit))
    self->limit = limit;

  g_signal_emit (self, changed_signal, 0);
}

const SpwPoint *
spw_series_get_points (SpwSeries *self, guint *n_points)
{
  *n_points = self->points->len;

  return (const SpwPoint *) self->points->data;
}

/* Puts @points, oldest first, before its own, as far as they are older than those. */
void
spw_series_prepend (SpwSeries *self, const SpwPoint *points, guint n_points)
{
  g_return_if_fail (self->points->len > 0);

  while (n_points > 0 && points[n_points - 1].time_s >= get_point (self, 0)->time_s)
    n_points--;
  if (n_points == 0)
    return;

  g_array_index (self->points, SpwPoint, 0).follows =
      get_point (self, 0)->time_s - points[n_points - 1].time_s <= JOIN_WITHIN_S;
  g_array_prepend_vals (self->points, points, n_points);
  g_signal_emit (self, changed_signal, 0);
}

/* NAN if no value is known. */
double
spw_series_get_max (SpwSeries *self)
{
  double max = NAN;

  for (guint i = 0; i < self->points->len; i++)
    max = fmax (max, get_point (self, i)->value);

  return max;
}

/* The value at the top of a graph: the limit, or more if a point is above it. Never 0. */
double
spw_series_get_ceiling (SpwSeries *self)
{
  return fmax (fmax (self->limit, 1), spw_series_get_max (self) * (isnan (self->limit) ? 1.1 : 1));
}

/* The point nearest to @age_s before the newest one. NULL if that time lies in a gap, farther
 * than @tolerance_s from its edges. */
const SpwPoint *
spw_series_find (SpwSeries *self, double age_s, double tolerance_s)
{
  const SpwPoint *after, *nearest;
  double time_s;
  guint index;

  if (self->points->len == 0)
    return NULL;

  index = self->points->len - 1;
  time_s = get_point (self, index)->time_s - age_s;
  while (index > 0 && get_point (self, index - 1)->time_s >= time_s)
    index--;

  after = get_point (self, index);
  nearest = index > 0 && time_s - after[-1].time_s < after->time_s - time_s ? after - 1 : after;

  return (index > 0 && after->follows) || fabs (nearest->time_s - time_s) <= tolerance_s ? nearest
                                                                                         : NULL;
}

/* The highest value in the stretch of @step_s that ends @n_steps such stretches before the newest
 * point. NAN if there is none. */
double
spw_series_get_peak (SpwSeries *self, guint n_steps, double step_s)
{
  const SpwPoint *nearest = spw_series_find (self, n_steps * step_s, 0);
  double peak = nearest != NULL ? nearest->value : NAN;

  for (guint i = 0; i < self->points->len; i++)
    if (floor ((get_point (self, self->points->len - 1)->time_s - get_point (self, i)->time_s) /
               step_s) == n_steps)
      peak = fmax (peak, get_point (self, i)->value);

  return peak;
}

/* Takes over the points of @other, without a signal. */
void
spw_series_assign (SpwSeries *self, SpwSeries *other)
{
  g_array_set_size (self->points, 0);
  g_array_append_vals (self->points, other->points->data, other->points->len);
  self->limit = other->limit;
}
