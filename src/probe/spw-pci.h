/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the PCI bus tells of any GPU. */

#pragma once

#include "probe/spw-gpu.h"
#include "snapshot/spw-snapshot.h"

char *spw_pci_format_address (guint domain, guint bus, guint device, guint function);
SpwDeviceSample *spw_pci_read_place (const SpwGpu *gpu);
void spw_pci_fill_link (const SpwGpu *gpu, SpwDeviceSample *sample);
double spw_pci_get_generation_gts (gint64 generation);
