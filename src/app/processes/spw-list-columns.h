/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The columns of figures in a list of SpwProcess, behind the column of names. */

#pragma once

#include <gtk/gtk.h>

#include "snapshot/wording/spw-process-columns.h"

#define SPW_COLUMN_BIT(key) (1U << (key))

SpwSortKey spw_list_columns_get_key (gpointer object);
void spw_list_columns_set (GtkColumnView *view, guint keys);
GtkColumnViewColumn *spw_list_columns_find (GtkColumnView *view, SpwSortKey key);
guint spw_list_columns_pick (GtkColumnView *view, double x, double y);
guint spw_list_columns_choose (GSettings *settings, const GPtrArray *devices, gboolean is_narrow);
void spw_list_columns_add_actions (GtkWidget *widget,
                                   GSettings *settings,
                                   GMenu *sort_menu,
                                   GMenu *column_menu);
