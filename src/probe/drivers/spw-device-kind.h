/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells GPUs from the other devices that have DRM nodes, and old integrated Radeons from cards. */

#pragma once

#include "probe/spw-gpu.h"

gboolean spw_gpu_is_software (const SpwGpu *gpu);
gboolean spw_gpu_is_display_controller (const SpwGpu *gpu);
gboolean spw_gpu_is_virtual (const SpwGpu *gpu);
gboolean spw_gpu_is_npu (const SpwGpu *gpu);
gboolean spw_gpu_is_old_apu (const SpwGpu *gpu);
