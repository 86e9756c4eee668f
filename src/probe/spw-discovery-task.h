/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The task that opens each sample: which GPUs are there, whether they sleep, and how the host is.
 */

#pragma once

#include "probe/spw-binding.h"
#include "probe/spw-sleep.h"
#include "probe/spw-task.h"
#include "snapshot/spw-snapshot.h"

typedef struct
{
  SpwHostSample host;
  GPtrArray *gpus;  /* of SpwGpu */
  GArray *power;    /* of SpwPower, one for each GPU */
  GArray *bindings; /* of SpwBinding, likewise */
  char *why_empty;  /* set if there is no GPU */
} SpwDiscovery;

SpwTask *spw_discovery_task_new (const char *sysroot);
void spw_discovery_task_start (SpwTask *task,
                               GPtrArray *from_libraries,
                               gboolean is_lazy,
                               gint64 patience_us);
