/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives the Background portal the free figure, which GNOME shows among its background apps. */

#pragma once

#include "watcher/spw-watchlist.h"

void spw_portal_status_follow (GDBusConnection *connection, SpwWatchlist *watchlist);
