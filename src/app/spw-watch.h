/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All that the application keeps for one source: its monitor, notifier and window. It keeps the
 * application running. When its window closes it emits ::hidden if it goes on, else ::closed. */

#pragma once

#include <gtk/gtk.h>

#include "history/spw-history.h"
#include "monitor/spw-monitor.h"

#define SPW_TYPE_WATCH (spw_watch_get_type ())
G_DECLARE_FINAL_TYPE (SpwWatch, spw_watch, SPW, WATCH, GObject)

SpwWatch *spw_watch_new (GtkApplication *application,
                         SpwSource *source,
                         GSettings *settings,
                         const SpwOptions *options);
SpwMonitor *spw_watch_get_monitor (SpwWatch *self);
SpwHistory *spw_watch_get_history (SpwWatch *self);
SpwSource *spw_watch_get_source (SpwWatch *self);
void spw_watch_present (SpwWatch *self, const char *gpu);
void spw_watch_toggle_window (SpwWatch *self);
void spw_watch_stay_in_background (SpwWatch *self);
