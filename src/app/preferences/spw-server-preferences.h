/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The page of Preferences on which model servers are added and removed. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_SERVER_PREFERENCES (spw_server_preferences_get_type ())
G_DECLARE_FINAL_TYPE (SpwServerPreferences,
                      spw_server_preferences,
                      SPW,
                      SERVER_PREFERENCES,
                      AdwPreferencesPage)

AdwPreferencesPage *spw_server_preferences_new (GSettings *settings);
