/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-alert-preferences.h"

#include "app/preferences/spw-name-group.h"
#include "app/preferences/spw-notify-group.h"
#include "app/preferences/spw-threshold-row.h"
#include "app/widgets/spw-widgets.h"

struct _SpwAlertPreferences
{
  AdwPreferencesPage parent_instance;

  SpwNotifyGroup *notify;
  GtkWidget *thresholds;
  GtkListBox *gpus;
  SpwNameGroup *expected;
  GtkEditable *command;

  GSettings *settings;
  SpwWatchlist *watchlist;
  gboolean has_typed_command;
};

G_DEFINE_FINAL_TYPE (SpwAlertPreferences, spw_alert_preferences, ADW_TYPE_PREFERENCES_PAGE)

/* Nullable. */
static SpwThresholdRow *
get_row (SpwAlertPreferences *self, int position)
{
  return SPW_THRESHOLD_ROW (gtk_list_box_get_row_at_index (self->gpus, position));
}

static gboolean
is_still_watched (SpwAlertPreferences *self, SpwDevice *device)
{
  SpwMonitor *monitor;

  for (guint i = 0; (monitor = spw_watchlist_get (self->watchlist, i)) != NULL; i++)
    if (spw_monitor_find_device (monitor, spw_device_get_id (device)) == device)
      return TRUE;

  return FALSE;
}

/* Gives each GPU of @monitor a row from @position on, unless it has one. Returns the position after
 * them. */
static int
add_gpus (SpwAlertPreferences *self, SpwMonitor *monitor, int position)
{
  GListModel *devices = spw_monitor_get_devices (monitor);
  SpwSource *source = spw_monitor_get_source (monitor);

  for (guint i = 0; spw_source_is_live (source) && i < g_list_model_get_n_items (devices); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, i);
      SpwThresholdRow *row = get_row (self, position);

      if (row != NULL && spw_threshold_row_get_device (row) == device)
        spw_threshold_row_update (row);
      else
        gtk_list_box_insert (self->gpus, spw_threshold_row_new (source, device, self->settings),
                             position);
      position++;
    }

  return position;
}

/* A row stays for as long as its GPU does, so that nothing typed into it is lost. */
static void
show_gpus (SpwAlertPreferences *self)
{
  SpwThresholdRow *row;
  int n_rows = 0;

  for (int i = 0; (row = get_row (self, i)) != NULL;)
    if (is_still_watched (self, spw_threshold_row_get_device (row)))
      i++;
    else
      gtk_list_box_remove (self->gpus, GTK_WIDGET (row));

  for (guint i = 0; spw_watchlist_get (self->watchlist, i) != NULL; i++)
    n_rows = add_gpus (self, spw_watchlist_get (self->watchlist, i), n_rows);
  gtk_widget_set_visible (self->thresholds, n_rows > 0);
}

static void
command_typed_cb (SpwAlertPreferences *self)
{
  self->has_typed_command = TRUE;
}

/* Not with each key, like the rest: half a command must never run. */
static void
store_command (SpwAlertPreferences *self)
{
  g_autofree char *command = g_strstrip (g_strdup (gtk_editable_get_text (self->command)));

  if (self->has_typed_command)
    g_settings_set_string (self->settings, "alert-command", command);
  self->has_typed_command = FALSE;
}

static void
spw_alert_preferences_dispose (GObject *object)
{
  SpwAlertPreferences *self = SPW_ALERT_PREFERENCES (object);

  if (self->watchlist != NULL)
    g_signal_handlers_disconnect_by_data (self->watchlist, self);
  g_clear_object (&self->watchlist);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_alert_preferences_parent_class)->dispose (object);
}

static void
spw_alert_preferences_class_init (SpwAlertPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_alert_preferences_dispose;

  g_type_ensure (SPW_TYPE_NAME_GROUP);
  g_type_ensure (SPW_TYPE_NOTIFY_GROUP);
  spw_widget_class_set_template (widget_class, "spw-alert-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwAlertPreferences, notify);
  gtk_widget_class_bind_template_child (widget_class, SpwAlertPreferences, thresholds);
  gtk_widget_class_bind_template_child (widget_class, SpwAlertPreferences, gpus);
  gtk_widget_class_bind_template_child (widget_class, SpwAlertPreferences, expected);
  gtk_widget_class_bind_template_child (widget_class, SpwAlertPreferences, command);
  gtk_widget_class_bind_template_callback (widget_class, command_typed_cb);
  gtk_widget_class_bind_template_callback (widget_class, store_command);
}

static void
spw_alert_preferences_init (SpwAlertPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

AdwPreferencesPage *
spw_alert_preferences_new (GSettings *settings, SpwWatchlist *watchlist)
{
  SpwAlertPreferences *self = g_object_new (SPW_TYPE_ALERT_PREFERENCES, NULL);
  g_autofree char *command = g_settings_get_string (settings, "alert-command");

  self->settings = g_object_ref (settings);
  spw_notify_group_bind (self->notify, settings);
  spw_name_group_bind (self->expected, settings, "expected-apps");
  gtk_editable_set_text (self->command, command);
  self->has_typed_command = FALSE;

  self->watchlist = g_object_ref (watchlist);
  g_signal_connect_swapped (watchlist, "updated", G_CALLBACK (show_gpus), self);
  show_gpus (self);
  return ADW_PREFERENCES_PAGE (self);
}

/* Opens the row of a GPU that is the only one. Among several the user chooses. */
void
spw_alert_preferences_show_thresholds (SpwAlertPreferences *self)
{
  if (get_row (self, 0) != NULL && get_row (self, 1) == NULL)
    adw_expander_row_set_expanded (ADW_EXPANDER_ROW (get_row (self, 0)), TRUE);
}
