/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reaches the session bus, and says in one sentence when that fails. */

#pragma once

#include <gio/gio.h>

gboolean spw_session_bus_is_there (void);
void spw_session_bus_connect_async (const char *address,
                                    GCancellable *cancellable,
                                    GAsyncReadyCallback callback,
                                    gpointer user_data);
void spw_session_bus_close (GDBusConnection *connection);
void spw_session_bus_wait_for_closing (void);
void spw_session_bus_request_name (GDBusConnection *connection,
                                   const char *name,
                                   GBusNameOwnerFlags flags);

/* Each returns: (transfer full) (nullable) */
GDBusConnection *spw_session_bus_connect_finish (GAsyncResult *result);
GDBusConnection *spw_session_bus_connect_or_tell (void);
