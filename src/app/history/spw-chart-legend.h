/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The chart's key, which is also its read-out: each colour with its name and its figure. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "client/objects/spw-holders.h"
#include "history/spw-history-range.h"

#define SPW_TYPE_CHART_LEGEND (spw_chart_legend_get_type ())
G_DECLARE_FINAL_TYPE (SpwChartLegend, spw_chart_legend, SPW, CHART_LEGEND, AdwBin)

void spw_chart_legend_show (SpwChartLegend *self,
                            const SpwHistoryRange *range,
                            const SpwPalette *palette,
                            gint64 cursor_ms);
void spw_chart_legend_show_error (SpwChartLegend *self, const GError *error);

/* Returns: (transfer none) */
const char *spw_chart_legend_get_text (SpwChartLegend *self);
