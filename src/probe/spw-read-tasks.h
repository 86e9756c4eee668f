/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The two tasks that call a GPU's driver. They are separate so that the figures that alerts depend
 * on go on while a sensor hangs. */

#pragma once

#include "probe/drivers/spw-driver.h"
#include "probe/spw-task.h"

typedef struct
{
  SpwAccess access;
  SpwPower power;
  gboolean is_lazy;
} SpwReadRequest;

SpwTask *spw_memory_task_new (const SpwGpu *gpu);
SpwTask *spw_sensors_task_new (const SpwGpu *gpu);
void spw_read_task_start (SpwTask *task, const SpwReadRequest *request, gint64 patience_us);
