/* SPDX-License-Identifier: GPL-3.0-or-later */

/* VRAM from the root of the dmem cgroup: for every user, and without waking the GPU. */

#pragma once

#include "probe/spw-gpu.h"
#include "snapshot/spw-snapshot.h"

void spw_dmem_read (const SpwGpu *gpu, SpwDeviceSample *sample);
