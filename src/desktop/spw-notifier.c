/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "desktop/spw-notifier.h"

#include <glib/gi18n.h>

#include "core/spw-phrases.h"
#include "desktop/spw-notifications.h"

struct _SpwNotifier
{
  GObject parent_instance;

  GApplication *application; /* outlives the notifier */
  SpwMonitor *monitor;
  GHashTable *shown; /* device id → notification id */
};

G_DEFINE_FINAL_TYPE (SpwNotifier, spw_notifier, G_TYPE_OBJECT)

static char *
format_title (SpwNotifier *self, const SpwDeviceSample *device, SpwSeverity severity)
{
  const char *origin = spw_source_get_title (spw_monitor_get_source (self->monitor));
  g_autofree char *title = NULL;

  if (severity == SPW_SEVERITY_SPILL)
    /* Translators: %s is the name of a GPU */
    title = g_strdup_printf (_("%s is spilling into RAM"), device->name);
  else if (severity == SPW_SEVERITY_CRITICAL)
    /* Translators: %s is the name of a GPU */
    title = g_strdup_printf (_("%s is critically low on memory"), device->name);
  else
    /* Translators: %s is the name of a GPU */
    title = g_strdup_printf (_("%s is low on memory"), device->name);

  return origin != NULL ? g_strdup_printf (_("%s: %s"), origin, title) : g_steal_pointer (&title);
}

static void
notify (SpwNotifier *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const char *source = spw_source_get_key (spw_monitor_get_source (self->monitor));
  char *id = g_strconcat (source, "/", device->id, NULL);
  g_autofree char *title = format_title (self, device, verdict->severity);
  g_autofree char *free_text = spw_describe_free (device);
  g_autofree char *trouble = spw_describe_trouble (device, verdict);
  /* Translators: “0.9 GiB free”, and a sentence on who holds the rest */
  g_autofree char *body = g_strdup_printf (_("%s. %s"), free_text, trouble != NULL ? trouble : "");
  g_autoptr (GNotification) notification = spw_notification_new (title, g_strchomp (body));

  g_notification_set_default_action_and_target (notification, "app.show-gpu", "(ss)", source,
                                                device->id);
  if (verdict->severity == SPW_SEVERITY_SPILL)
    g_notification_set_priority (notification, G_NOTIFICATION_PRIORITY_URGENT);

  g_application_send_notification (self->application, id, notification);
  g_hash_table_insert (self->shown, g_strdup (device->id), id);
}

static gboolean
withdraw (gpointer device_id, gpointer id, gpointer user_data)
{
  g_application_withdraw_notification (SPW_NOTIFIER (user_data)->application, id);

  return TRUE;
}

static gboolean
withdraw_if_over (gpointer device_id, gpointer id, gpointer user_data)
{
  SpwDevice *device = spw_monitor_find_device (SPW_NOTIFIER (user_data)->monitor, device_id);

  return (device == NULL || spw_device_get_verdict (device)->severity == SPW_SEVERITY_NONE) &&
         withdraw (device_id, id, user_data);
}

static void
updated_cb (SpwNotifier *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);

  g_hash_table_foreach_remove (self->shown, withdraw_if_over, self);
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].notify)
      notify (self, g_ptr_array_index (snapshot->devices, i), &verdict->devices[i]);
}

static void
spw_notifier_finalize (GObject *object)
{
  SpwNotifier *self = SPW_NOTIFIER (object);

  /* Nobody would take them down later. */
  g_hash_table_foreach_remove (self->shown, withdraw, self);
  g_hash_table_unref (self->shown);
  g_object_unref (self->monitor);

  G_OBJECT_CLASS (spw_notifier_parent_class)->finalize (object);
}

static void
spw_notifier_class_init (SpwNotifierClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_notifier_finalize;
}

static void
spw_notifier_init (SpwNotifier *self)
{
  self->shown = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

SpwNotifier *
spw_notifier_new (GApplication *application, SpwMonitor *monitor)
{
  SpwNotifier *self = g_object_new (SPW_TYPE_NOTIFIER, NULL);

  self->application = application;
  self->monitor = g_object_ref (monitor);
  g_signal_connect_object (monitor, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);

  return self;
}
