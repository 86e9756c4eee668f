/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads one GPU through its driver: decides what may be read and when, and explains what is not. */

#pragma once

#include "probe/drivers/spw-driver.h"
#include "probe/spw-binding.h"
#include "probe/spw-probe.h"

typedef struct _SpwGpuReader SpwGpuReader;

SpwGpuReader *spw_gpu_reader_new (const SpwGpu *gpu);
void spw_gpu_reader_free (SpwGpuReader *self);
const SpwGpu *spw_gpu_reader_get_gpu (const SpwGpuReader *self);
const SpwDriver *spw_gpu_reader_get_driver (const SpwGpuReader *self);

void spw_gpu_reader_start (SpwGpuReader *self,
                           SpwBinding binding,
                           const SpwPower *power,
                           SpwProbeFlags flags,
                           gint64 patience_us);
void spw_gpu_reader_add_scan_target (const SpwGpuReader *self, GArray *targets);
SpwDeviceSample *spw_gpu_reader_collect (SpwGpuReader *self, SpwSnapshot *snapshot);
void spw_gpu_reader_complete (SpwGpuReader *self, SpwDeviceSample *device, SpwSnapshot *snapshot);
