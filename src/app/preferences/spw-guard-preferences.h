/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The page with the guard's mode, and with what it never touches. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_GUARD_PREFERENCES (spw_guard_preferences_get_type ())
G_DECLARE_FINAL_TYPE (SpwGuardPreferences,
                      spw_guard_preferences,
                      SPW,
                      GUARD_PREFERENCES,
                      AdwPreferencesPage)

/* Returns: (transfer floating) */
AdwPreferencesPage *spw_guard_preferences_new (GSettings *settings);
