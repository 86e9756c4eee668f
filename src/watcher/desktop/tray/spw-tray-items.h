/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the tray's menu offers. */

#pragma once

#include "watcher/desktop/tray/spw-tray-menu.h"
#include "watcher/spw-watchlist.h"

void spw_tray_fill_menu (SpwTrayMenu *menu, SpwWatchlist *watchlist);
