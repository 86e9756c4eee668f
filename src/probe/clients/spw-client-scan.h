/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The job that finds DRM clients and reads their fdinfo. A client is one open() of a node. */

#pragma once

#include "probe/clients/spw-fdinfo.h"
#include "probe/spw-gpu.h"
#include "probe/spw-job.h"

typedef struct
{
  SpwGpu *gpu;
  int pid; /* of the one holder that it counts under */
  SpwClientMemory memory;
  gboolean has_load;
  GArray *engines_percent; /* of SpwMeasure; nullable */
} SpwClient;

typedef struct
{
  GArray *clients; /* of SpwClient, by PID */
  GStrv gpu_ids;   /* those that were looked for */
  gboolean some_unreadable;
  gboolean some_hidden; /* by hidepid */
  GArray *named;        /* of int: the PIDs that have one of the names looked for */
} SpwClientScan;

GArray *spw_scan_targets_new (void);
void spw_scan_targets_add (GArray *targets, const SpwGpu *gpu, gboolean hands_off);

SpwJob *spw_client_scan_job_new (const char *sysroot, const char *const *names);
