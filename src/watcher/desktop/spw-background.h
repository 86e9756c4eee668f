/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Running without a window. Where no tray icon shows that, it says so, once in its life. */

#pragma once

#include "watcher/desktop/tray/spw-tray.h"

typedef struct _SpwBackground SpwBackground;

SpwBackground *spw_background_new (GDBusConnection *connection, GSettings *settings, SpwTray *tray);
void spw_background_free (SpwBackground *self);
void spw_background_enter (SpwBackground *self);
