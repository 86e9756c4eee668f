/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The driver frees a process's memory only when its last descriptor is closed. So the workers that
 * it forked keep that memory after its end, and NVML does not list them. */

#pragma once

#include "probe/drivers/nvidia/spw-nvml.h"
#include "probe/drivers/spw-driver.h"

typedef struct _SpwNvidiaLeftovers SpwNvidiaLeftovers;

/* Returns: (transfer full) */
SpwNvidiaLeftovers *spw_nvidia_leftovers_new (const char *sysroot, SpwNvml *nvml);
void spw_nvidia_leftovers_free (SpwNvidiaLeftovers *self);
void spw_nvidia_leftovers_add (SpwNvidiaLeftovers *self, SpwDeviceSample *sample);
void spw_nvidia_leftovers_complete (SpwDeviceSample *device, SpwSnapshot *snapshot);
