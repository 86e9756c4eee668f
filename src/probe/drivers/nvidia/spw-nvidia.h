/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The parts of the NVIDIA driver. Those that read take NVML with its device open. */

#pragma once

#include "probe/drivers/nvidia/spw-nvml.h"
#include "probe/drivers/spw-driver.h"

typedef struct
{
  gboolean has_mig;
  unsigned compute_mode;
} SpwNvidiaModes;

SpwNvidiaModes spw_nvidia_read_modes (SpwNvml *nvml);
int spw_nvidia_read_totals (SpwNvml *nvml, SpwDeviceSample *sample);
int spw_nvidia_read_memory (SpwNvml *nvml, SpwNvidiaModes modes, SpwReading *reading);
GStrv spw_nvidia_list_instances (SpwNvml *nvml, const SpwGpu *gpu);
void spw_nvidia_read_process_loads (SpwNvml *nvml, gint64 since_us, SpwDeviceSample *sample);
void spw_nvidia_read_sensors (SpwNvml *nvml, SpwDeviceSample *sample);
void spw_nvidia_read_details (SpwNvml *nvml, SpwDeviceSample *sample);
void spw_nvidia_read_place (SpwNvml *nvml, SpwDeviceSample *sample);

gboolean spw_nvidia_claims (const SpwGpu *gpu);
gboolean spw_nvidia_is_withheld (SpwNvml *nvml, const SpwGpu *gpu, const GError *failure);
void spw_nvidia_list (SpwNvml *nvml, SpwGpuListing *listing);
void spw_tegra_list (SpwGpuListing *listing);

gboolean spw_nvidia_pin_clocks (const SpwGpu *gpu, gboolean pinned, GError **error);
gboolean
spw_nvidia_has_pinned_clocks (SpwNvml *nvml, const SpwGpu *gpu, const SpwDeviceSample *sample);
