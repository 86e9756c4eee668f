/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The app's view of each machine, and the window that lists them. When the last view is closed, the
 * app quits. */

#pragma once

#include "app/spw-machine-view.h"
#include "watcher/spw-watchlist.h"

typedef struct _SpwViews SpwViews;

SpwViews *spw_views_new (GtkApplication *application, GSettings *settings);
void spw_views_free (SpwViews *self);

/* Returns: (transfer none) */
SpwWatchlist *spw_views_get_watchlist (SpwViews *self);

/* Returns: (transfer none) (nullable) */
SpwMachineView *spw_views_find (SpwViews *self, const char *key);
SpwMachineView *spw_views_get_main (SpwViews *self);

/* Returns: (transfer none) */
SpwMachineView *spw_views_ensure (SpwViews *self, SpwSource *source, const SpwOptions *options);

void spw_views_watch_hosts (SpwViews *self);
void spw_views_present_list (SpwViews *self);
void spw_views_toggle_window (SpwViews *self);
void spw_views_request (SpwViews *self, const char *request);
