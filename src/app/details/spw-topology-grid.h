/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The links between all GPUs of the machine, as a matrix. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_TOPOLOGY_GRID (spw_topology_grid_get_type ())
G_DECLARE_FINAL_TYPE (SpwTopologyGrid, spw_topology_grid, SPW, TOPOLOGY_GRID, SpwDeviceBin)
