/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-autostart.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "settings/spw-autostart-file.h"
#include "watcher/desktop/spw-notifications.h"

#define KEY "start-at-login"
#define APPLIED_KEY "start-at-login-applied"
#define PORTAL_NAME "org.freedesktop.portal.Desktop"
#define PORTAL_PATH "/org/freedesktop/portal/desktop"

static void changed_cb (GSettings *settings, const char *key, GDBusConnection *connection);

static void
note_applied (GSettings *settings, gboolean starts)
{
  if (g_settings_get_boolean (settings, APPLIED_KEY) != starts)
    g_settings_set_boolean (settings, APPLIED_KEY, starts);
}

static void
store_quietly (GSettings *settings, gboolean starts)
{
  g_signal_handlers_block_matched (settings, G_SIGNAL_MATCH_FUNC, 0, 0, NULL, changed_cb, NULL);
  if (g_settings_get_boolean (settings, KEY) != starts)
    g_settings_set_boolean (settings, KEY, starts);
  g_signal_handlers_unblock_matched (settings, G_SIGNAL_MATCH_FUNC, 0, 0, NULL, changed_cb, NULL);
  note_applied (settings, starts);
}

static void
report_failure (const char *reason)
{
  spw_notifications_send_text (KEY, _ ("Cannot change whether Spillway starts at login"), reason,
                               NULL);
}

typedef struct
{
  GDBusConnection *connection;
  GSettings *settings;
  gboolean starts;
  guint response_id;
} Request;

static void
request_clear (gpointer data)
{
  Request *request = data;

  g_object_unref (request->connection);
  g_object_unref (request->settings);
}

static void
request_unref (gpointer request)
{
  g_rc_box_release_full (request, request_clear);
}

static void
finish_request (Request *request, gboolean starts, const char *reason)
{
  if (request->response_id != 0)
    g_dbus_connection_signal_unsubscribe (request->connection, request->response_id);
  request->response_id = 0;

  if (request->starts && !starts)
    {
      store_quietly (request->settings, FALSE);
      report_failure (reason);
    }
}

static void
response_cb (GDBusConnection *connection,
             const char *sender,
             const char *path,
             const char *interface,
             const char *name,
             GVariant *parameters,
             gpointer request)
{
  g_autoptr (GVariant) results = NULL;
  gboolean starts = FALSE;

  if (g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(ua{sv})")))
    {
      results = g_variant_get_child_value (parameters, 1);
      g_variant_lookup (results, "autostart", "b", &starts);
    }
  finish_request (request, starts,
                  _ ("Allow Spillway to run in the background in the system’s settings."));
}

static void
requested_cb (GObject *connection, GAsyncResult *result, gpointer request)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, &error);

  if (reply == NULL)
    finish_request (request, FALSE, error->message);
  request_unref (request);
}

/* Sends the portal the request. The answer can come before the reply, so its path is worked out
 * beforehand. */
static void
ask_portal (GDBusConnection *connection, GSettings *settings)
{
  static const char *const command[] = { "spillway", "--background", NULL };
  static guint serial;
  g_autofree char *token = g_strdup_printf ("spillway%u", ++serial);
  g_autofree char *sender =
      g_strdelimit (g_strdup (g_dbus_connection_get_unique_name (connection) + 1), ".", '_');
  g_autofree char *path = g_strdup_printf (PORTAL_PATH "/request/%s/%s", sender, token);
  Request *request = g_rc_box_new0 (Request);

  *request = (Request){ g_object_ref (connection), g_object_ref (settings),
                        g_settings_get_boolean (settings, KEY) };
  request->response_id = g_dbus_connection_signal_subscribe (
      connection, PORTAL_NAME, "org.freedesktop.portal.Request", "Response", path, NULL,
      G_DBUS_SIGNAL_FLAGS_NONE, response_cb, g_rc_box_acquire (request), request_unref);

  g_dbus_connection_call (
      connection, PORTAL_NAME, PORTAL_PATH, "org.freedesktop.portal.Background",
      "RequestBackground",
      g_variant_new_parsed (
          "('', {'handle_token': <%s>, 'reason': <%s>, 'autostart': <%b>, 'commandline': <%^as>})",
          token, _ ("Warn before GPU memory runs out"), request->starts, command),
      NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, requested_cb, request);
}

/* Asks the portal for leave to run without a window. The desktop may stop a sandboxed app that has
 * not asked. */
void
spw_autostart_ask_for_background (GSettings *settings, GDBusConnection *connection)
{
  if (spw_program_is_sandboxed () && connection != NULL)
    ask_portal (connection, settings);
}

static void
changed_cb (GSettings *settings, const char *key, GDBusConnection *connection)
{
  gboolean starts = g_settings_get_boolean (settings, KEY);
  g_autoptr (GError) error = NULL;

  note_applied (settings, starts);
  if (spw_program_is_sandboxed ())
    spw_autostart_ask_for_background (settings, connection);
  else if (starts != spw_autostart_file_is_enabled () &&
           !spw_autostart_file_set_enabled (starts, &error))
    {
      store_quietly (settings, !starts);
      report_failure (error->message);
    }
}

/* @connection is nullable, and must last until this is undone. A setting that has changed since the
 * last run is applied. Otherwise the file, which the user can change elsewhere, decides the
 * setting. */
void
spw_autostart_follow (GSettings *settings, GDBusConnection *connection)
{
  g_signal_connect (settings, "changed::" KEY, G_CALLBACK (changed_cb), connection);
  if (g_settings_get_boolean (settings, KEY) != g_settings_get_boolean (settings, APPLIED_KEY))
    changed_cb (settings, KEY, connection);
  else if (!spw_program_is_sandboxed ())
    store_quietly (settings, spw_autostart_file_is_enabled ());
}

void
spw_autostart_unfollow (GSettings *settings)
{
  g_signal_handlers_disconnect_matched (settings, G_SIGNAL_MATCH_FUNC, 0, 0, NULL, changed_cb,
                                        NULL);
}
