/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The actions that only change a setting, which the app and the watcher both offer. The state of
 * "mute" is whether alerts are muted, and turning it on lasts an hour. "expect-app" adds a name to
 * the expected apps. */

#pragma once

#include <gio/gio.h>

void spw_settings_actions_add (GActionMap *map, GSettings *settings);
