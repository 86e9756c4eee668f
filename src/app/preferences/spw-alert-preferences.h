/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The page of Preferences on what is notified, each GPU's thresholds, and the alert command. */

#pragma once

#include <adwaita.h>

#include "watcher/spw-watchlist.h"

#define SPW_TYPE_ALERT_PREFERENCES (spw_alert_preferences_get_type ())
G_DECLARE_FINAL_TYPE (SpwAlertPreferences,
                      spw_alert_preferences,
                      SPW,
                      ALERT_PREFERENCES,
                      AdwPreferencesPage)

/* Returns: (transfer floating) */
AdwPreferencesPage *spw_alert_preferences_new (GSettings *settings, SpwWatchlist *watchlist);
void spw_alert_preferences_show_thresholds (SpwAlertPreferences *self);
