/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Product names from the id databases that distributions ship. Nothing here touches a device. */

#pragma once

#include "probe/spw-gpu.h"

char *spw_names_parse_amdgpu_ids (const char *text, gint64 product, gint64 revision);
char *spw_names_parse_pci_ids (const char *text, gint64 vendor, gint64 product);

char *spw_names_find_amdgpu (const SpwGpu *gpu);
char *spw_names_find (const SpwGpu *gpu);
