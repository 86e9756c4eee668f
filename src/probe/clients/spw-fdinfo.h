/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Parses what a DRM driver prints in /proc/PID/fdinfo/FD, in every spelling since Linux 5.14. */

#pragma once

#include "base/spw-measures.h"
#include "base/spw-reading.h"

#define SPW_FDINFO_MAX_ITEMS 16

/* Each figure is unknown unless the driver printed it. */
typedef struct
{
  char name[SPW_NAME_SIZE];
  gint64 capacity; /* identical engines behind this name */
  gint64 busy_ns;
  gint64 busy_cycles;
  gint64 total_cycles;
  gint64 max_hz;
  double percent; /* from kernels that work the load out themselves */
} SpwGpuEngine;

typedef struct
{
  gint64 vram;               /* resident */
  gint64 gtt;                /* resident, in all regions of system memory */
  gboolean vram_is_estimate; /* the driver only tells what is allocated */
  gboolean gtt_is_estimate;
  gint64 vram_shared; /* the parts of those that have other holders too */
  gint64 gtt_shared;
  gint64 vram_requested;
  gint64 gtt_requested;
} SpwClientMemory;

typedef struct
{
  char driver[SPW_NAME_SIZE];  /* empty if not given */
  char address[SPW_NAME_SIZE]; /* PCI; empty if not given */
  gint64 client_id;
  SpwClientMemory memory;
  gboolean omits_idle_engines;
  gboolean is_cut; /* it has too many engines or regions */
  guint n_engines;
  SpwGpuEngine engines[SPW_FDINFO_MAX_ITEMS];
} SpwFdinfo;

void spw_fdinfo_parse (SpwFdinfo *self, const char *text);
