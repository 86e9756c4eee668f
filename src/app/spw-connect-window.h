/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Asks for another machine to watch, and activates "app.connect" with it. */

#pragma once

#include <adwaita.h>

#include "client/remote/spw-agent-launcher.h"

#define SPW_TYPE_CONNECT_WINDOW (spw_connect_window_get_type ())
G_DECLARE_FINAL_TYPE (SpwConnectWindow, spw_connect_window, SPW, CONNECT_WINDOW, AdwWindow)

void
spw_connect_window_show (GtkWindow *parent, GSettings *settings, const SpwAgentLauncher *edited);
