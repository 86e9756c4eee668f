/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Makes the "start-at-login" setting come true: by an XDG autostart file, or in a sandbox through
 * the Background portal. If that fails, the setting is put back and the user is told. */

#pragma once

#include <gio/gio.h>

void spw_autostart_follow (GSettings *settings, GDBusConnection *connection);
void spw_autostart_unfollow (GSettings *settings);
void spw_autostart_ask_for_background (GSettings *settings, GDBusConnection *connection);
