/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The app's actions, for the tray and the notifications, and on the bus under the app's own name
 * while that is not running. Those that need no window are carried out here, so that no GTK is
 * loaded when memory is short. The others start the app. */

#pragma once

#include "watcher/spw-watchlist.h"

typedef struct _SpwAppStandIn SpwAppStandIn;

/* Returns: (transfer full) */
SpwAppStandIn *spw_app_stand_in_new (GSettings *settings,
                                     SpwWatchlist *watchlist,
                                     void (*quit) (gpointer user_data),
                                     gpointer user_data);
void spw_app_stand_in_free (SpwAppStandIn *self);
void spw_app_stand_in_export (SpwAppStandIn *self, GDBusConnection *connection);
void spw_app_stand_in_set_environment (SpwAppStandIn *self, GStrv environment);

/* Each returns: (transfer none) */
GActionGroup *spw_app_stand_in_get_actions (SpwAppStandIn *self);
GStrv spw_app_stand_in_get_environment (SpwAppStandIn *self);
