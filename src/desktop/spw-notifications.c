/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "desktop/spw-notifications.h"

#include "util/spw-program.h"
#include "util/spw-text.h"

#define BACKEND_VARIABLE "GNOTIFICATION_BACKEND"
#define DAEMON_NAME "org.freedesktop.Notifications"
#define DAEMON_PATH "/org/freedesktop/Notifications"

/* GLib passes the body on as it is, and most daemons read it as markup. */
static gboolean body_is_markup;

/* GNOME's own service drops the notifications of an app that is not installed, as in a build
 * folder, while every desktop serves the freedesktop one. A sandbox must use the portal.
 * Call it before any thread starts. */
void
spw_notifications_choose_backend (void)
{
  if (!spw_program_is_sandboxed ())
    g_setenv (BACKEND_VARIABLE, "freedesktop", FALSE);

  body_is_markup = g_strcmp0 (g_getenv (BACKEND_VARIABLE), "freedesktop") == 0;
}

static void
capabilities_cb (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, NULL);
  g_autofree const char **capabilities = NULL;

  if (reply == NULL)
    return;

  g_variant_get (reply, "(^a&s)", &capabilities);
  body_is_markup = g_strv_contains (capabilities, "body-markup");
}

static void
daemon_appeared_cb (GDBusConnection *connection,
                    const char *name,
                    const char *owner,
                    gpointer user_data)
{
  g_dbus_connection_call (connection, owner, DAEMON_PATH, DAEMON_NAME, "GetCapabilities", NULL,
                          G_VARIANT_TYPE ("(as)"), G_DBUS_CALL_FLAGS_NONE, -1, NULL,
                          capabilities_cb, NULL);
}

/* Follows the daemon from now on, for as long as the process lives. */
void
spw_notifications_start (GApplication *application)
{
  GDBusConnection *connection = g_application_get_dbus_connection (application);

  if (connection != NULL && body_is_markup)
    g_bus_watch_name_on_connection (connection, DAEMON_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                    daemon_appeared_cb, NULL, NULL, NULL);
}

/* Both texts are plain, and show as typed. */
GNotification *
spw_notification_new (const char *title, const char *body)
{
  GNotification *notification = g_notification_new (title);
  g_autoptr (GIcon) icon = g_themed_icon_new (APP_ID);
  g_autofree char *text = body_is_markup ? spw_text_escape_markup (body) : g_strdup (body);

  g_notification_set_body (notification, text);
  g_notification_set_icon (notification, icon);

  return notification;
}
