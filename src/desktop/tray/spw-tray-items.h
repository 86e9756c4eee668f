/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the tray's menu offers. */

#pragma once

#include "desktop/tray/spw-tray-menu.h"
#include "service/spw-session-proxy.h"

/* Returns: (transfer full) */
char *spw_tray_summarize (SpwDevice *device);
void spw_tray_fill_menu (SpwTrayMenu *menu, SpwSessionProxy *session);
