/* SPDX-License-Identifier: GPL-3.0-or-later */

/* amdgpu's binary gpu_metrics file, in versions 1.0 to 1.9, 2.0 to 2.4 and 3.0. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef enum
{
  SPW_METRIC_EDGE_C,
  SPW_METRIC_JUNCTION_C,
  SPW_METRIC_MEMORY_C,
  SPW_METRIC_GFX_C,
  SPW_METRIC_SOC_C,
  SPW_METRIC_BUSY_PERCENT,
  SPW_METRIC_MEM_BUSY_PERCENT,
  SPW_METRIC_POWER_W,
  SPW_METRIC_CORE_MHZ,
  SPW_METRIC_MEMORY_MHZ,
  SPW_METRIC_FAN_RPM,
  SPW_METRIC_PCIE_LANES,
  SPW_METRIC_PCIE_GTS,
  SPW_METRIC_PCIE_BANDWIDTH,
  SPW_METRIC_CHIP_THROTTLE, /* bits whose meaning differs from chip to chip */

  /* Counters that rise while a limit holds the GPU back. */
  SPW_METRIC_HELD_BY_PROCHOT,
  SPW_METRIC_HELD_BY_PPT,
  SPW_METRIC_HELD_BY_SOCKET_HEAT,
  SPW_METRIC_HELD_BY_VR_HEAT,
  SPW_METRIC_HELD_BY_HBM_HEAT,
  SPW_METRIC_HELD_BY_SPL,
  SPW_METRIC_HELD_BY_FPPT,
  SPW_METRIC_HELD_BY_SPPT,
  SPW_METRIC_HELD_BY_CORE_HEAT,
  SPW_METRIC_HELD_BY_GFX_HEAT,
  SPW_METRIC_HELD_BY_SOC_HEAT,

  SPW_N_METRICS
} SpwMetric;

typedef struct
{
  guint format; /* 1 for discrete GPUs, 2 and 3 for APUs; 0 if nothing was read */
  double values[SPW_N_METRICS];
  gboolean has_throttle_bits;
  guint64 throttle_bits; /* the kernel's SMU_THROTTLER_*, the same on every chip */
} SpwGpuMetrics;

gboolean spw_gpu_metrics_parse (SpwGpuMetrics *self, const guint8 *data, gsize length);
