/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The marks of a time axis, which fall on round local times. */

#pragma once

#include <glib.h>

typedef struct
{
  gint64 time_ms;
  char *label; /* the day at midnight, else the time of day */
} SpwTick;

/* Returns: (transfer full) (element-type SpwTick) */
GArray *spw_ticks_find (GTimeZone *zone, gint64 from_ms, gint64 to_ms, guint max_ticks);
