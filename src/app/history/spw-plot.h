/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Paints a GPU's past in three lanes: memory stacked by holder, system RAM, and load. Time runs
 * to the right in every language. */

#pragma once

#include <gtk/gtk.h>

#include "client/objects/spw-holders.h"
#include "history/spw-history-range.h"

/* @palette is for the first peaks. @cursor_ms is unknown for no cursor. @widget gives the size, the
 * font and the colours. */
void spw_plot_range (GtkWidget *widget,
                     cairo_t *cr,
                     const SpwHistoryRange *range,
                     const SpwPalette *palette,
                     gint64 cursor_ms);
