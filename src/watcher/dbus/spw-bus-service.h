/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Offers sessions on the session bus, as docs/dbus.md describes. For the sessions' thread.
 * ::mute (gboolean) asks whoever has the settings to mute alerts, or to end that. */

#pragma once

#include "watcher/spw-session.h"

#define SPW_TYPE_BUS_SERVICE (spw_bus_service_get_type ())
G_DECLARE_FINAL_TYPE (SpwBusService, spw_bus_service, SPW, BUS_SERVICE, GObject)

/* Returns: (transfer full) */
SpwBusService *spw_bus_service_new (GDBusConnection *connection);
void spw_bus_service_add (SpwBusService *self, SpwSession *session);
void spw_bus_service_remove (SpwBusService *self, SpwSession *session);
