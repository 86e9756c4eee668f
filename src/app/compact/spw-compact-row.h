/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One GPU in the compact window. */

#pragma once

#include "app/widgets/spw-device-bin.h"
#include "client/spw-monitor.h"

#define SPW_TYPE_COMPACT_ROW (spw_compact_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwCompactRow, spw_compact_row, SPW, COMPACT_ROW, SpwDeviceBin)

GtkWidget *spw_compact_row_new (SpwMonitor *monitor);
