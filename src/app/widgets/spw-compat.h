/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What GTK 4.8 lacks or does differently, kept in one place for when the floor rises. */

#pragma once

#include <gtk/gtk.h>

/* @file is NULL if the user has chosen none. */
typedef void (*SpwChosenFunc) (GFile *file, gpointer user_data);

void spw_compat_keep_off_gpu (void);
void spw_compat_get_color (GtkWidget *widget, GdkRGBA *color);
void spw_compat_lookup_color (GtkWidget *widget, const char *name, GdkRGBA *color);
void spw_compat_add_sorters (GtkColumnView *view);
GtkColumnViewColumn *spw_compat_get_sort_column (GtkSorter *view_sorter, GtkSortType *direction);
void spw_compat_align_titles (GtkColumnView *view);
void spw_compat_focus_first_row (GtkColumnView *view);
void spw_compat_keep_focus_after_submenu (GtkMenuButton *button);
void spw_compat_choose_file (GtkWindow *parent,
                             GtkFileChooserAction action,
                             const char *title,
                             const char *new_name,
                             SpwChosenFunc callback,
                             gpointer user_data);
