/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The GPUs whose clients a scan looks for, as a GArray of SpwScanTarget. */

#pragma once

#include "probe/spw-gpu.h"

typedef struct
{
  SpwGpu *gpu;
  gboolean hands_off; /* reading its clients' fdinfo would wake it */
} SpwScanTarget;

GArray *spw_scan_targets_new (void);
void spw_scan_targets_add (GArray *targets, const SpwGpu *gpu, gboolean hands_off);
const SpwScanTarget *
spw_scan_targets_find (const GArray *targets, const char *address, const SpwNode *node);
GStrv spw_scan_targets_list_ids (const GArray *targets);
