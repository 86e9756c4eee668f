/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Takes a probe's samples on a thread of its own, and hands them to the main context that it was
 * made in. That thread only waits for tasks, each until a deadline, so no driver can hang it. */

#pragma once

#include "probe/spw-probe.h"

typedef struct
{
  gint64 due_us; /* on the monotonic clock */
  double interval_s;
  SpwProbeFlags flags;
} SpwSampleOrder;

/* Takes @snapshot. @late_us is how long after it was due the sample began. Until the next order,
 * the probe may be used. */
typedef void (*SpwSampleCallback) (SpwSnapshot *snapshot, gint64 late_us, gpointer user_data);

typedef struct _SpwSampler SpwSampler;

SpwSampler *spw_sampler_new (SpwProbe *probe, SpwSampleCallback callback, gpointer user_data);
void spw_sampler_free (SpwSampler *self);
gboolean spw_sampler_order (SpwSampler *self, const SpwSampleOrder *order);
void spw_sampler_cancel (SpwSampler *self);
