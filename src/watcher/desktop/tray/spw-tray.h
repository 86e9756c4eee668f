/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The StatusNotifierItem. It activates the application's actions, and hides while the indicator in
 * GNOME Shell's top bar stands in for it. */

#pragma once

#include "watcher/spw-watchlist.h"

#define SPW_TYPE_TRAY (spw_tray_get_type ())
G_DECLARE_FINAL_TYPE (SpwTray, spw_tray, SPW, TRAY, GObject)

SpwTray *spw_tray_new (GDBusConnection *connection, GActionGroup *actions, SpwWatchlist *watchlist);
gboolean spw_tray_is_shown (SpwTray *self);
