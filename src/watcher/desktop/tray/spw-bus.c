/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/tray/spw-bus.h"

/* Returns the id to unregister it by. */
guint
spw_bus_export (GDBusConnection *connection,
                const char *path,
                const char *interface,
                const GDBusInterfaceVTable *vtable,
                gpointer user_data)
{
  g_autofree char *resource = g_strconcat (APP_PATH "/dbus/", interface, ".xml", NULL);
  g_autoptr (GBytes) xml = g_resources_lookup_data (resource, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
  g_autoptr (GDBusNodeInfo) node =
      g_dbus_node_info_new_for_xml (g_bytes_get_data (xml, NULL), NULL);
  g_autoptr (GError) error = NULL;
  guint id = g_dbus_connection_register_object (connection, path, node->interfaces[0], vtable,
                                                user_data, NULL, &error);

  g_assert_no_error (error);

  return id;
}
