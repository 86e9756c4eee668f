/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Draws a SpwSeries in the CSS colour. The pointer or the arrow keys pick a point, and
 * ::point-picked is emitted whenever that may be another one. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "client/objects/spw-series.h"

#define SPW_TYPE_SPARKLINE (spw_sparkline_get_type ())
G_DECLARE_FINAL_TYPE (SpwSparkline, spw_sparkline, SPW, SPARKLINE, GtkWidget)

void spw_sparkline_set_series (SpwSparkline *self, SpwSeries *series);
void spw_sparkline_set_ceiling (SpwSparkline *self, double ceiling);
gboolean spw_sparkline_get_picked (SpwSparkline *self, double *age_s, double *value);
