/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds DRM clients and reads their fdinfo. A client is one open() of a node. */

#pragma once

#include "probe/clients/spw-fdinfo.h"
#include "probe/clients/spw-holder.h"
#include "probe/clients/spw-scan-targets.h"

typedef struct
{
  SpwGpu *gpu;
  int pid; /* of the one holder that it counts under */
  SpwClientMemory memory;
  gboolean is_stale; /* a read of its fdinfo hangs, so these are its last figures */
  gboolean is_cut;   /* as in SpwFdinfo */
  gboolean has_load;
  GArray *engines_percent; /* of SpwMeasure; nullable */
} SpwClient;

typedef struct
{
  GArray *clients; /* of SpwClient, by PID */
  GArray *shares;  /* of SpwShare, with repeats */
  GStrv gpu_ids;   /* those that were looked for */
  gboolean some_stale;
  gboolean some_cut;
  gboolean some_unreadable;
  gboolean some_hidden; /* by hidepid */
  GArray *named;        /* of int: the PIDs that have one of the names looked for */
} SpwClientScan;

void spw_client_scan_free (SpwClientScan *self);

typedef struct _SpwClientCounter SpwClientCounter;

SpwClientCounter *spw_client_counter_new (const char *sysroot, const char *const *names);
SpwClientCounter *spw_client_counter_ref (SpwClientCounter *self);
void spw_client_counter_unref (SpwClientCounter *self);
SpwClientScan *spw_client_counter_scan (SpwClientCounter *self, const GArray *targets);
gboolean spw_client_counter_give_up_read (SpwClientCounter *self, gint64 after_us);
void spw_client_counter_set_still (SpwClientCounter *self, gboolean is_still);
