/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The page of Preferences on when Spillway watches, and on its history. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_GENERAL_PREFERENCES (spw_general_preferences_get_type ())
G_DECLARE_FINAL_TYPE (SpwGeneralPreferences,
                      spw_general_preferences,
                      SPW,
                      GENERAL_PREFERENCES,
                      AdwPreferencesPage)

/* Returns: (transfer floating) */
AdwPreferencesPage *spw_general_preferences_new (GSettings *settings);
