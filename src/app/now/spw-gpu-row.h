/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One GPU in the list that picks among several. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_GPU_ROW (spw_gpu_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwGpuRow, spw_gpu_row, SPW, GPU_ROW, SpwDeviceBin)
