/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Offers a watchlist on the session bus, as docs/dev/dbus.md describes. */

#pragma once

#include "watcher/spw-watchlist.h"

#define SPW_TYPE_BUS_SERVICE (spw_bus_service_get_type ())
G_DECLARE_FINAL_TYPE (SpwBusService, spw_bus_service, SPW, BUS_SERVICE, GObject)

/* Returns: (transfer full) */
SpwBusService *
spw_bus_service_new (GDBusConnection *connection, SpwWatchlist *watchlist, GSettings *settings);
