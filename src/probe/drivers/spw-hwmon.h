/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The kernel's standard sensor files. Reading them wakes most GPUs. */

#pragma once

#include "probe/spw-gpu.h"
#include "snapshot/spw-snapshot.h"

char *spw_hwmon_find (const SpwGpu *gpu);
void spw_hwmon_read (const char *dir, SpwDeviceSample *sample);
