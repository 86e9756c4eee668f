/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-trace.h"

/* Only a recording whose clock stands still gets here. */
#define MAX_POINTS 4096

SpwTrace *
spw_trace_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (SpwTracePoint));
}

static const SpwTracePoint *
get_point (const SpwTrace *self, guint index)
{
  return &g_array_index (self, SpwTracePoint, index);
}

/* Forgets what is not needed to answer for the last @keep_s. An unknown @size changes nothing. */
void
spw_trace_add (SpwTrace *self, double time_s, gint64 size, double keep_s)
{
  SpwTracePoint point = { time_s, size };

  while (self->len > 1 &&
         (get_point (self, 1)->time_s <= time_s - keep_s || self->len > MAX_POINTS))
    g_array_remove_index (self, 0);

  if (spw_is_known (size) && (self->len == 0 || get_point (self, self->len - 1)->size != size))
    g_array_append_val (self, point);
}

gboolean
spw_trace_covers (const SpwTrace *self, double time_s)
{
  return self->len > 0 && get_point (self, 0)->time_s <= time_s;
}

/* The size at @time_s, or the first one known if that is later. */
gint64
spw_trace_get (const SpwTrace *self, double time_s)
{
  guint index = self->len;

  while (index > 1 && get_point (self, index - 1)->time_s > time_s)
    index--;

  return index > 0 ? get_point (self, index - 1)->size : SPW_UNKNOWN;
}

/* The largest size that is still kept. */
gint64
spw_trace_get_max (const SpwTrace *self)
{
  gint64 max = SPW_UNKNOWN;

  for (guint i = 0; i < self->len; i++)
    max = MAX (max, get_point (self, i)->size);

  return max;
}
