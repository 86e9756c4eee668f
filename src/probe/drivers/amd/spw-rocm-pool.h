/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the pool that ROCm works from on an APU. It sees only one of the two, and which that is
 * differs between kernels and their backports, so this goes by where its memory is. */

#pragma once

#include "snapshot/spw-snapshot.h"

const char *spw_rocm_find_pool (const SpwDeviceSample *device, const SpwHostSample *host);
