/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Why an AMD GPU is held back, from gpu_metrics. */

#pragma once

#include "probe/drivers/amd/spw-gpu-metrics.h"

void spw_amd_throttle_read (const SpwGpuMetrics *metrics,
                            const SpwGpuMetrics *before,
                            SpwDeviceSample *sample);
