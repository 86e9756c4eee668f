/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-background.h"

#include <glib/gi18n.h>

#include "watcher/desktop/spw-autostart.h"
#include "watcher/desktop/spw-indicator.h"
#include "watcher/desktop/spw-notifications.h"

#define NOTIFICATION_ID "background"

/* At login the panel can start after us. */
#define WAIT_FOR_TRAY_MS 2000

struct _SpwBackground
{
  GDBusConnection *connection;
  GSettings *settings;
  SpwTray *tray;
  guint timer_id;
  gboolean has_asked;
};

/* All three must outlive it. */
SpwBackground *
spw_background_new (GDBusConnection *connection, GSettings *settings, SpwTray *tray)
{
  SpwBackground *self = g_new (SpwBackground, 1);

  *self = (SpwBackground){ .connection = connection, .settings = settings, .tray = tray };

  return self;
}

void
spw_background_free (SpwBackground *self)
{
  spw_notifications_withdraw (NOTIFICATION_ID);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_free (self);
}

static void
explain_cb (gpointer user_data)
{
  SpwBackground *self = user_data;
  SpwNotification *notification;

  self->timer_id = 0;
  if (spw_tray_is_shown (self->tray))
    return;

  notification = spw_notification_new (
      _ ("Spillway is still watching"),
      _ ("It will warn you before GPU memory runs out. To stop it, choose Quit, or press Ctrl+Q in its window."));
  spw_notification_add_action (notification, NULL, "show", NULL);
  if (spw_indicator_is_supported ())
    spw_notification_add_action (notification, _ ("Show in the Top Bar…"), "indicator-preferences",
                                 NULL);
  spw_notification_add_action (notification, _ ("Quit"), "quit", NULL);
  spw_notifications_send (NOTIFICATION_ID, notification);

  g_settings_set_boolean (self->settings, "background-explained", TRUE);
}

/* Call whenever a source is left without its window. */
void
spw_background_enter (SpwBackground *self)
{
  if (!self->has_asked)
    spw_autostart_ask_for_background (self->settings, self->connection);
  self->has_asked = TRUE;

  if (self->timer_id == 0 && !g_settings_get_boolean (self->settings, "background-explained"))
    self->timer_id = g_timeout_add_once (WAIT_FOR_TRAY_MS, explain_cb, self);
}
