/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All that the application keeps for one source: its monitor, notifier and window.
 * ::closed is emitted when the window has gone. */

#pragma once

#include <gtk/gtk.h>

#include "model/spw-monitor.h"

#define SPW_TYPE_WATCH (spw_watch_get_type ())
G_DECLARE_FINAL_TYPE (SpwWatch, spw_watch, SPW, WATCH, GObject)

SpwWatch *spw_watch_new (GtkApplication *application,
                         SpwSource *source,
                         GSettings *settings,
                         const SpwOptions *options);
SpwMonitor *spw_watch_get_monitor (SpwWatch *self);
void spw_watch_present (SpwWatch *self, const char *gpu);
