/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The preferences window. Changes apply at once. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "watcher/spw-watchlist.h"

#define SPW_TYPE_PREFERENCES (spw_preferences_get_type ())
G_DECLARE_FINAL_TYPE (SpwPreferences, spw_preferences, SPW, PREFERENCES, AdwPreferencesWindow)

void spw_preferences_show (GtkApplication *application,
                           GSettings *settings,
                           SpwWatchlist *watchlist,
                           const char *topic);
void spw_preferences_close (GtkApplication *application);
