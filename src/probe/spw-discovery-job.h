/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The job that opens each sample: which GPUs are there, whether they sleep, and how the host is. */

#pragma once

#include "probe/spw-binding.h"
#include "probe/spw-job.h"
#include "probe/spw-sleep.h"
#include "snapshot/spw-snapshot.h"

typedef struct
{
  SpwHostSample host;
  GPtrArray *gpus;  /* of SpwGpu */
  GArray *power;    /* of SpwPower, one for each GPU */
  GArray *bindings; /* of SpwBinding, likewise */
  char *why_empty;  /* set if there is no GPU */
} SpwDiscovery;

SpwJob *spw_discovery_job_new (const char *sysroot);
void spw_discovery_job_start (SpwJob *job,
                              GPtrArray *from_libraries,
                              gboolean is_lazy,
                              gint64 patience_us);
