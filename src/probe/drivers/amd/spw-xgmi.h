/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The fabric between AMD's compute cards. */

#pragma once

#include "probe/drivers/amd/spw-kfd.h"

GArray *spw_xgmi_read_links (const SpwGpu *gpu, const SpwKfd *kfd);
