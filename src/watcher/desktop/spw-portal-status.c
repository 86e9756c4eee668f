/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-portal-status.h"

#include "snapshot/wording/spw-phrases.h"

#define TOLD_KEY "spw-portal-status"

/* Sends the portal a summary, which it shows while there is no window. An older one lacks the
 * method. */
static void
updated_cb (SpwWatchlist *watchlist, SpwMonitor *monitor, GDBusConnection *connection)
{
  SpwWatchedGpu gpu;
  g_autofree char *message = spw_watchlist_find_most_pressed (watchlist, &gpu)
                                 ? spw_summarize_gpu (gpu.device, gpu.verdict)
                                 : g_strdup ("");
  const char *told = g_object_get_data (G_OBJECT (watchlist), TOLD_KEY);

  if (g_str_equal (message, told != NULL ? told : ""))
    return;

  g_dbus_connection_call (connection, "org.freedesktop.portal.Desktop",
                          "/org/freedesktop/portal/desktop", "org.freedesktop.portal.Background",
                          "SetStatus", g_variant_new_parsed ("({'message': <%s>},)", message), NULL,
                          G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
  g_object_set_data_full (G_OBJECT (watchlist), TOLD_KEY, g_steal_pointer (&message), g_free);
}

/* Keeps the portal's status up to date for as long as @connection and @watchlist last. */
void
spw_portal_status_follow (GDBusConnection *connection, SpwWatchlist *watchlist)
{
  g_signal_connect_object (watchlist, "updated", G_CALLBACK (updated_cb), connection,
                           G_CONNECT_DEFAULT);
  updated_cb (watchlist, NULL, connection);
}
