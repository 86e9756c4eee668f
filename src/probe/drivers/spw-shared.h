/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The best figures to be had where the kernel tells no use, or no limit. */

#pragma once

#include "snapshot/spw-snapshot.h"

void spw_shared_estimate_ram (SpwDeviceSample *device, const SpwHostSample *host);
void spw_shared_estimate_vram (SpwDeviceSample *device);
char *spw_shared_describe_ttm_setting (void);
