/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What Intel's two drivers, i915 and xe, have in common. */

#pragma once

#include "probe/drivers/spw-render-node.h"

#define SPW_INTEL_INTEGRATED_ADDRESS "0000:00:02.0"

/* Room for a list of 46 memory regions. */
#define SPW_INTEL_REPLY_BYTES 4096

/* Starts zeroed. */
typedef struct
{
  gint64 value;
  gint64 time_us;
} SpwCounter;

/* The state of both drivers. */
typedef struct
{
  SpwRenderNode node;
  SpwCounter idle_ms;
  SpwCounter energy_uj;
} SpwIntel;

/* The names of a GT's files. */
typedef struct
{
  const char *idle_ms; /* NULL if it does not count */
  const char *mhz;
  const char *max_mhz;
  const char *throttle_prefix;
} SpwIntelFiles;

void spw_intel_clear (gpointer state);
void spw_intel_finish_memory (SpwReading *reading, gboolean has_regions);
void spw_intel_read_sensors (SpwReading *reading, const char *gt_dir, const SpwIntelFiles *files);
void spw_intel_complete (SpwDeviceSample *device, SpwSnapshot *snapshot);

/* A SpwQueryFunc. */
gboolean spw_xe_ask (int fd, guint subject, gpointer reply, gsize size);
