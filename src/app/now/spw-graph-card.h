/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One reading of a GPU: its value now, or at the point picked, over a sparkline. The "graph"
 * property is a SpwGraph. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_GRAPH_CARD (spw_graph_card_get_type ())
G_DECLARE_FINAL_TYPE (SpwGraphCard, spw_graph_card, SPW, GRAPH_CARD, SpwDeviceBin)
