/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads one machine into snapshots. */

#pragma once

#include "base/platform/spw-clock.h"
#include "snapshot/spw-server-process.h"
#include "snapshot/spw-snapshot.h"

typedef enum
{
  SPW_PROBE_NONE = 0,
  SPW_PROBE_PATIENT = 1 << 0, /* there is no next sample, so wait long for slow reads */
  SPW_PROBE_LAZY =
      1 << 1, /* nobody is looking: read the processes again only if memory has moved */
  SPW_PROBE_TOTALS = 1 << 2,   /* read no processes, unless a free figure is worked out from them */
  SPW_PROBE_WAKING = 1 << 3,   /* the caller is about to use the GPU, so it may be woken */
  SPW_PROBE_THOROUGH = 1 << 4, /* set by the probe: this lazy sample reads processes and sensors */
} SpwProbeFlags;

/* How long a sample waits for a task. */
#define SPW_PROBE_PATIENCE_US (400 * G_TIME_SPAN_MILLISECOND)

typedef struct _SpwProbe SpwProbe;

SpwProbe *spw_probe_new (const char *sysroot,
                         const SpwClock *clock,
                         const char *const *server_names,
                         SpwServerFilter is_server);
void spw_probe_free (SpwProbe *self);
SpwSnapshot *spw_probe_sample (SpwProbe *self, double interval_s, SpwProbeFlags flags);
GPtrArray *spw_probe_ref_server_processes (SpwProbe *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwProbe, spw_probe_free)
