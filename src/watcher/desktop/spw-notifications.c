/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-notifications.h"

#include "base/platform/spw-program.h"
#include "watcher/desktop/spw-activation-token.h"

typedef struct
{
  const char *name;
  const char *path;
  const char *interface;
} Service;

/* GNOME's own service drops the notifications of an app that is not installed, while every desktop
 * has this one. */
static const Service daemon_service = { "org.freedesktop.Notifications",
                                        "/org/freedesktop/Notifications",
                                        "org.freedesktop.Notifications" };
static const Service portal_service = { "org.freedesktop.portal.Desktop",
                                        "/org/freedesktop/portal/desktop",
                                        "org.freedesktop.portal.Notification" };

typedef enum
{
  STATE_NEW,
  STATE_SENDING,
  STATE_SHOWN,
  STATE_WAITING, /* for a daemon */
} State;

typedef struct
{
  char *id;
  SpwNotification *notification; /* NULL if it was withdrawn while it was being sent */
  State state;
  gboolean has_changed; /* while it was being sent */
  gboolean was_urgent;  /* when it was last sent */
  guint32 daemon_id;    /* 0 unless the daemon shows it */
} Entry;

static GDBusConnection *bus; /* NULL without one */
static GActionGroup *actions;
static GCancellable *cancellable; /* of the calls on that bus */
static guint watch_id;
static guint signals_id;
static const Service *service;
static GHashTable *entries; /* id → Entry */
static gboolean body_is_markup = TRUE;

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->notification, spw_notification_free);
  g_free (entry->id);
  g_free (entry);
}

/* Calls the daemon with no timeout. One whose display hangs answers late, and its answer has the
 * id. */
static void
call (const char *method, GVariant *arguments, GAsyncReadyCallback callback, gpointer user_data)
{
  g_dbus_connection_call (bus, service->name, service->path, service->interface, method, arguments,
                          NULL, G_DBUS_CALL_FLAGS_NONE, G_MAXINT,
                          callback != NULL ? cancellable : NULL, callback, user_data);
}

static void
close_shown (Entry *entry)
{
  if (entry->state == STATE_SHOWN && service == &portal_service)
    call ("RemoveNotification", g_variant_new ("(s)", entry->id), NULL, NULL);
  else if (entry->daemon_id != 0)
    call ("CloseNotification", g_variant_new ("(u)", entry->daemon_id), NULL, NULL);

  entry->daemon_id = 0;
}

static void
take_down (Entry *entry)
{
  close_shown (entry);
  g_hash_table_remove (entries, entry->id);
}

static void show (Entry *entry);

/* An entry is never removed while it is being sent. */
static void
sent_cb (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, &error);
  Entry *entry = user_data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  if (error != NULL)
    {
      g_debug ("The notification %s waits: %s", entry->id, error->message);
      entry->state = STATE_WAITING;
    }
  else
    entry->state = STATE_SHOWN;

  if (reply != NULL && g_variant_is_of_type (reply, G_VARIANT_TYPE ("(u)")))
    g_variant_get (reply, "(u)", &entry->daemon_id);

  if (entry->notification == NULL)
    take_down (entry);
  else if (entry->has_changed)
    show (entry);
}

/* One that turns urgent is sent as a new one. GNOME gives no banner to a replacement of what it has
 * held back, as it does in full screen. */
static void
show (Entry *entry)
{
  if (entry->notification->is_urgent && !entry->was_urgent)
    close_shown (entry);

  entry->was_urgent = entry->notification->is_urgent;
  entry->state = STATE_SENDING;
  entry->has_changed = FALSE;
  if (service == &portal_service)
    call ("AddNotification", spw_notification_format_for_portal (entry->notification, entry->id),
          sent_cb, entry);
  else
    call (
        "Notify",
        spw_notification_format_for_daemon (entry->notification, entry->daemon_id, body_is_markup),
        sent_cb, entry);
}

static Entry *
find_entry (const char *id)
{
  return entries != NULL ? g_hash_table_lookup (entries, id) : NULL;
}

/* Takes @notification. Unless it @is_news, one that waits is not tried again. */
static void
replace (const char *id, SpwNotification *notification, gboolean is_news)
{
  Entry *entry = find_entry (id);

  if (bus == NULL)
    {
      spw_notification_free (notification);
      return;
    }

  if (entry == NULL)
    {
      entry = g_memdup2 (&(Entry){ g_strdup (id), .state = STATE_NEW }, sizeof (Entry));
      g_hash_table_insert (entries, entry->id, entry);
    }

  g_clear_pointer (&entry->notification, spw_notification_free);
  entry->notification = notification;
  if (entry->state == STATE_SENDING)
    entry->has_changed |= is_news;
  else if (is_news)
    show (entry);
}

/* Takes @notification, which replaces any other of that @id. */
void
spw_notifications_send (const char *id, SpwNotification *notification)
{
  replace (id, notification, TRUE);
}

/* Takes @notification as the newer wording of one that waits. */
void
spw_notifications_reword (const char *id, SpwNotification *notification)
{
  replace (id, notification, FALSE);
}

/* Sends one without buttons. A click activates the application's @action, which is nullable. */
void
spw_notifications_send_text (const char *id,
                             const char *title,
                             const char *body,
                             const char *action)
{
  SpwNotification *notification = spw_notification_new (title, body);

  if (action != NULL)
    spw_notification_add_action (notification, NULL, action, NULL);
  spw_notifications_send (id, notification);
}

/* Whether the notification of that @id has been sent, but has found no daemon to show it. */
gboolean
spw_notifications_is_waiting (const char *id)
{
  return find_entry (id) != NULL && find_entry (id)->state == STATE_WAITING;
}

void
spw_notifications_withdraw (const char *id)
{
  Entry *entry = find_entry (id);

  if (entry != NULL && entry->state == STATE_SENDING)
    g_clear_pointer (&entry->notification, spw_notification_free);
  else if (entry != NULL)
    take_down (entry);
}

static void
show_if_waiting (gpointer id, gpointer entry, gpointer user_data)
{
  if (((Entry *) entry)->state == STATE_WAITING)
    show (entry);
}

static void
capabilities_cb (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, NULL);
  g_autofree const char **capabilities = NULL;

  if (reply != NULL && g_variant_is_of_type (reply, G_VARIANT_TYPE ("(as)")))
    {
      g_variant_get (reply, "(^a&s)", &capabilities);
      body_is_markup = g_strv_contains (capabilities, "body-markup");
    }

  if (entries != NULL)
    g_hash_table_foreach (entries, show_if_waiting, NULL);
}

static void
appeared_cb (GDBusConnection *connection, const char *name, const char *owner, gpointer user_data)
{
  if (service == &portal_service)
    g_hash_table_foreach (entries, show_if_waiting, NULL);
  else
    call ("GetCapabilities", NULL, capabilities_cb, NULL);
}

static void
lose (gpointer id, gpointer data, gpointer user_data)
{
  Entry *entry = data;

  if (entry->daemon_id != 0 && entry->state == STATE_SHOWN)
    entry->state = STATE_WAITING;
  entry->daemon_id = 0;
}

/* Marks everything as not shown, since the notifications have gone with the daemon. */
static void
vanished_cb (GDBusConnection *connection, const char *name, gpointer user_data)
{
  g_hash_table_foreach (entries, lose, NULL);
}

static gboolean
has_daemon_id (gpointer id, gpointer entry, gpointer daemon_id)
{
  return ((Entry *) entry)->daemon_id == *(guint32 *) daemon_id;
}

/* Activates the action that the daemon calls @key. That may take the notification down, so nothing
 * of it is borrowed. */
static void
activate (const Entry *entry, const char *key)
{
  const SpwNotificationAction *action = spw_notification_find_action (entry->notification, key);
  g_autofree char *name = NULL;
  g_autoptr (GVariant) target = NULL;

  if (action == NULL)
    return;

  name = g_strdup (action->action);
  target = action->target != NULL ? g_variant_ref (action->target) : NULL;
  g_action_group_activate_action (actions, name, target);
}

static void
daemon_signal_cb (GDBusConnection *connection,
                  const char *sender,
                  const char *path,
                  const char *interface,
                  const char *signal,
                  GVariant *arguments,
                  gpointer user_data)
{
  g_autofree char *key = NULL;
  guint32 daemon_id = 0;
  Entry *entry;

  if ((g_str_equal (signal, "ActionInvoked") || g_str_equal (signal, "ActivationToken")) &&
      g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(us)")))
    g_variant_get (arguments, "(us)", &daemon_id, &key);
  else if (g_str_equal (signal, "NotificationClosed") &&
           g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(uu)")))
    g_variant_get (arguments, "(uu)", &daemon_id, NULL);

  entry = daemon_id != 0 ? g_hash_table_find (entries, has_daemon_id, &daemon_id) : NULL;
  if (entry == NULL)
    return;

  if (key == NULL)
    entry->daemon_id = 0;
  else if (g_str_equal (signal, "ActivationToken"))
    spw_activation_token_set (key);
  else if (entry->notification != NULL)
    activate (entry, key);
}

/* Follows the daemon from now on. A click activates one of @action_group, which must last until the
 * stop. Outside that time, nothing is sent. */
void
spw_notifications_start (GDBusConnection *connection, GActionGroup *action_group)
{
  g_return_if_fail (bus == NULL);

  bus = g_object_ref (connection);
  actions = action_group;
  cancellable = g_cancellable_new ();
  service = spw_program_is_sandboxed () ? &portal_service : &daemon_service;
  entries = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, entry_free);
  watch_id = g_bus_watch_name_on_connection (bus, service->name, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                             appeared_cb, vanished_cb, NULL, NULL);
  if (service == &daemon_service)
    signals_id = g_dbus_connection_signal_subscribe (bus, service->name, service->interface, NULL,
                                                     service->path, NULL, G_DBUS_SIGNAL_FLAGS_NONE,
                                                     daemon_signal_cb, NULL, NULL);
}

/* What has not been withdrawn stays on the screen. */
void
spw_notifications_stop (void)
{
  g_cancellable_cancel (cancellable);
  g_clear_object (&cancellable);
  g_clear_handle_id (&watch_id, g_bus_unwatch_name);
  if (signals_id != 0)
    g_dbus_connection_signal_unsubscribe (bus, signals_id);
  signals_id = 0;
  g_clear_pointer (&entries, g_hash_table_unref);
  g_clear_object (&bus);
}
