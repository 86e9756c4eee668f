/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows a SpwHistoryRange. The pointer or the keys move a cursor through it, and emit
 * ::cursor-moved. A drag or a key asks for another span with ::zoomed (gint64 from_ms, to_ms). */

#pragma once

#include <gtk/gtk.h>

#include "client/objects/spw-holders.h"
#include "history/spw-history-range.h"

#define SPW_TYPE_CHART (spw_chart_get_type ())
G_DECLARE_FINAL_TYPE (SpwChart, spw_chart, SPW, CHART, GtkWidget)

void spw_chart_set_range (SpwChart *self, SpwHistoryRange *range, const SpwPalette *palette);
const SpwHistoryRange *spw_chart_get_range (SpwChart *self);
const SpwPalette *spw_chart_get_palette (SpwChart *self);
gint64 spw_chart_get_cursor_ms (SpwChart *self);
void spw_chart_set_cursor_ms (SpwChart *self, gint64 time_ms);
