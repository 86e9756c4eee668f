/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A SpwBar with the two thresholds marked on it, above a legend of its segments. */

#pragma once

#include "app/widgets/spw-bar.h"

#define SPW_TYPE_MARKED_BAR (spw_marked_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpwMarkedBar, spw_marked_bar, SPW, MARKED_BAR, GtkWidget)

SpwBar *spw_marked_bar_get_bar (SpwMarkedBar *self);
void spw_marked_bar_set_legend (SpwMarkedBar *self, const SpwSegment *segments, guint n_segments);
void spw_marked_bar_set_marks (SpwMarkedBar *self, gint64 low, gint64 critical, gint64 capacity);
