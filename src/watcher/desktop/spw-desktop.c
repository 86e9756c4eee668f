/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-desktop.h"

#include "base/platform/spw-program.h"
#include "base/platform/spw-session-bus.h"
#include "watcher/dbus/spw-bus-service.h"
#include "watcher/desktop/spw-app-stand-in.h"
#include "watcher/desktop/spw-background.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/desktop/spw-notifier.h"
#include "watcher/desktop/spw-portal-status.h"

struct _SpwDesktop
{
  SpwDesktopOptions options; /* with its own copy of the address */
  GCancellable *connecting;
  GHashTable *notifiers; /* SpwSession → SpwNotifier, or NULL until the bus has answered */
  SpwAppStandIn *app;
  gboolean is_in_background;

  /* These are NULL until the bus has answered. */
  GDBusConnection *connection;
  SpwBusService *monitor;
  SpwTray *tray;
  SpwBackground *background;
};

static void
add_notifier (gpointer session, gpointer self)
{
  g_hash_table_insert (((SpwDesktop *) self)->notifiers, session, spw_notifier_new (session));
}

static void
closed_cb (SpwDesktop *self)
{
  self->options.logged_out (self->options.user_data);
}

static void
connected_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  GDBusConnection *connection = spw_session_bus_connect_finish (result);
  SpwDesktop *self = user_data;
  g_autoptr (GList) sessions = NULL;

  if (connection == NULL)
    return;

  self->connection = connection;
  g_signal_connect_swapped (connection, "closed", G_CALLBACK (closed_cb), self);
  spw_notifications_start (connection, spw_app_stand_in_get_actions (self->app));
  sessions = g_hash_table_get_keys (self->notifiers);
  g_list_foreach (sessions, add_notifier, self);

  if (self->options.offers_monitor)
    self->monitor =
        spw_bus_service_new (connection, self->options.watchlist, self->options.settings);
  if (spw_program_is_sandboxed ())
    spw_portal_status_follow (connection, self->options.watchlist);
  self->tray =
      spw_tray_new (connection, spw_app_stand_in_get_actions (self->app), self->options.watchlist);
  self->background = spw_background_new (connection, self->options.settings, self->tray);
  spw_app_stand_in_export (self->app, connection);
  if (self->is_in_background)
    spw_background_enter (self->background);
}

static void
notifier_free (gpointer notifier)
{
  if (notifier != NULL)
    g_object_unref (notifier);
}

/* The settings and the watchlist must outlive it. */
SpwDesktop *
spw_desktop_new (const SpwDesktopOptions *options)
{
  SpwDesktop *self = g_new0 (SpwDesktop, 1);

  self->options = *options;
  self->options.bus_address = g_strdup (options->bus_address);
  self->connecting = g_cancellable_new ();
  self->notifiers = g_hash_table_new_full (NULL, NULL, NULL, notifier_free);
  self->app = spw_app_stand_in_new (options->settings, options->watchlist, options->quit,
                                    options->user_data);
  if (options->bus_address != NULL && options->settings != NULL)
    spw_session_bus_connect_async (options->bus_address, self->connecting, connected_cb, self);

  return self;
}

/* Takes its notifications down, and leaves the bus, which is the only way to remove a tray icon. */
void
spw_desktop_free (SpwDesktop *self)
{
  g_cancellable_cancel (self->connecting);
  g_object_unref (self->connecting);
  g_hash_table_unref (self->notifiers);
  g_clear_pointer (&self->background, spw_background_free);
  g_clear_object (&self->tray);
  g_clear_object (&self->monitor);
  if (self->connection != NULL)
    {
      spw_notifications_stop ();
      g_signal_handlers_disconnect_by_data (self->connection, self);
      g_signal_handlers_disconnect_by_data (self->options.watchlist, self->connection);
      spw_session_bus_close (self->connection);
    }

  spw_app_stand_in_free (self->app);
  g_clear_object (&self->connection);
  g_free ((char *) self->options.bus_address);
  g_free (self);
}

/* @address is nullable. */
gboolean
spw_desktop_is_on_bus (SpwDesktop *self, const char *address)
{
  return g_strcmp0 (self->options.bus_address, address) == 0;
}

/* The app is started with it, so that it finds the display. */
void
spw_desktop_set_environment (SpwDesktop *self, GStrv environment)
{
  spw_app_stand_in_set_environment (self->app, environment);
}

GStrv
spw_desktop_get_environment (SpwDesktop *self)
{
  return spw_app_stand_in_get_environment (self->app);
}

/* Notifies of @session until it is removed. A second call does nothing. */
void
spw_desktop_add_session (SpwDesktop *self, SpwSession *session)
{
  if (g_hash_table_contains (self->notifiers, session))
    return;

  if (self->connection != NULL)
    add_notifier (session, self);
  else
    g_hash_table_insert (self->notifiers, session, NULL);
}

void
spw_desktop_remove_session (SpwDesktop *self, SpwSession *session)
{
  g_hash_table_remove (self->notifiers, session);
}

/* Call it whenever the watching goes on with no window. */
void
spw_desktop_enter_background (SpwDesktop *self)
{
  self->is_in_background = TRUE;
  if (self->background != NULL)
    spw_background_enter (self->background);
}
