/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A size over the last few minutes, kept as the times at which it changed. */

#pragma once

#include "base/spw-reading.h"

typedef struct
{
  double time_s;
  gint64 size;
} SpwTracePoint;

/* A GArray of SpwTracePoint, oldest first. */
typedef GArray SpwTrace;

SpwTrace *spw_trace_new (void);
void spw_trace_add (SpwTrace *self, double time_s, gint64 size, double keep_s);
gboolean spw_trace_covers (const SpwTrace *self, double time_s);
gint64 spw_trace_get (const SpwTrace *self, double time_s);
gint64 spw_trace_get_max (const SpwTrace *self);
