/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One choice over the five notify-* settings. Any other mix of them shows as a further choice, and
 * stays until the user chooses. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_NOTIFY_GROUP (spw_notify_group_get_type ())
G_DECLARE_FINAL_TYPE (SpwNotifyGroup, spw_notify_group, SPW, NOTIFY_GROUP, AdwPreferencesGroup)

/* Call it once. */
void spw_notify_group_bind (SpwNotifyGroup *self, GSettings *settings);
