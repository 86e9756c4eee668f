/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the PCI bus tells of any GPU. */

#pragma once

#include "probe/spw-gpu.h"
#include "snapshot/spw-snapshot.h"

/* The window through which the CPU reaches a card's memory. Each size can be unknown. */
typedef struct
{
  gint64 size;
  gint64 largest; /* that it could be resized to; unknown if the kernel does not say */
} SpwBar;

SpwBar spw_pci_read_bar (const SpwGpu *gpu, gboolean may_wake);
char *spw_pci_format_address (guint domain, guint bus, guint device, guint function);
SpwDeviceSample *spw_pci_read_place (const SpwGpu *gpu);
void spw_pci_fill_link (const SpwGpu *gpu, SpwDeviceSample *sample);
double spw_pci_get_generation_gts (gint64 generation);
