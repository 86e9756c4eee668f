/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One way to load a model: what it changes, and the lines to paste. Its Apply button activates
 * "fit.apply" with the context, the cache type, the layers whose experts stay on the CPU and the
 * layers on the GPU, each of which is unknown if it stays as it is. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "models/fit/spw-fit-advice.h"

#define SPW_TYPE_WAY_ROW (spw_way_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwWayRow, spw_way_row, SPW, WAY_ROW, GtkListBoxRow)

void spw_way_row_show (SpwWayRow *self, const SpwWay *way, SpwChanges tried, const char *host);
void spw_way_row_copy (SpwWayRow *self);
void spw_way_row_hide_copy_button (SpwWayRow *self);
