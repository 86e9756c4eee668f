/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows and changes which SpwDevice of its "selection" is picked. It hides unless there is a
 * choice. */

#pragma once

#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_GPU_PICKER (spw_gpu_picker_get_type ())
G_DECLARE_FINAL_TYPE (SpwGpuPicker, spw_gpu_picker, SPW, GPU_PICKER, AdwBin)
