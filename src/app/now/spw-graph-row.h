/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One reading of a GPU: its value now, or at the point picked, over a graph with a scale. The
 * "graph" property is a SpwGraph. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_GRAPH_ROW (spw_graph_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwGraphRow, spw_graph_row, SPW, GRAPH_ROW, SpwDeviceBin)
