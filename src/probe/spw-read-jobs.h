/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The two jobs that call a GPU's driver. They are separate so that the figures that alerts depend
 * on go on while a sensor hangs. */

#pragma once

#include "probe/drivers/spw-driver.h"
#include "probe/spw-job.h"

typedef struct
{
  SpwAccess access;
  gboolean asleep;
  gboolean is_lazy;
} SpwReadRequest;

SpwJob *spw_memory_job_new (const SpwGpu *gpu);
SpwJob *spw_sensors_job_new (const SpwGpu *gpu);
void spw_read_job_start (SpwJob *job, const SpwReadRequest *request, gint64 patience_us);
