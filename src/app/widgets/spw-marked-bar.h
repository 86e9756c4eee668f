/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A SpwBar above a strip that marks where memory is low and critical, and a legend of one row. */

#pragma once

#include "app/widgets/spw-bar.h"

#define SPW_TYPE_MARKED_BAR (spw_marked_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpwMarkedBar, spw_marked_bar, SPW, MARKED_BAR, AdwBin)

SpwBar *spw_marked_bar_get_bar (SpwMarkedBar *self);
void spw_marked_bar_set_legend (SpwMarkedBar *self, const SpwSegment *segments, guint n_segments);
void spw_marked_bar_set_marks (SpwMarkedBar *self, gint64 low, gint64 critical, gint64 capacity);
