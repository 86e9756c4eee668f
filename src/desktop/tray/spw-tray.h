/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One session's StatusNotifierItem. It activates the application's actions. */

#pragma once

#include "service/spw-session-proxy.h"

#define SPW_TYPE_TRAY (spw_tray_get_type ())
G_DECLARE_FINAL_TYPE (SpwTray, spw_tray, SPW, TRAY, GObject)

SpwTray *spw_tray_new (GDBusConnection *connection, GActionGroup *actions);
void spw_tray_set_session (SpwTray *self, SpwSessionProxy *session);
gboolean spw_tray_is_shown (SpwTray *self);
