/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-preferences.h"

#include <glib/gi18n.h>

#include "app/preferences/spw-gpu-preferences.h"
#include "app/preferences/spw-guard-preferences.h"
#include "app/preferences/spw-server-preferences.h"
#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-fact-group.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-indicator.h"

struct _SpwPreferences
{
  AdwPreferencesWindow parent_instance;

  GtkAdjustment *interval;
  GtkEditable *command;
  GtkListBox *expected;
  GtkBox *gpus;
  GtkWidget *no_gpus;
  SpwFactGroup *indicator;
  GtkListBox *hosts;

  GSettings *settings;
  SpwWatchlist *watchlist;
  gboolean has_typed_command;
  guint indicator_id;
};

/* The template has a switch for each of these settings, with the key as its id. */
static const char *const switch_keys[] = { "run-in-background", "start-at-login",  "keep-history",
                                           "notify-low",        "notify-critical", "notify-spill",
                                           "notify-forecast",   "notify-offload" };

G_DEFINE_FINAL_TYPE (SpwPreferences, spw_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static gboolean
is_still_watched (SpwPreferences *self, SpwDevice *device)
{
  SpwMonitor *monitor;

  for (guint i = 0; (monitor = spw_watchlist_get (self->watchlist, i)) != NULL; i++)
    if (spw_monitor_find_device (monitor, spw_device_get_id (device)) == device)
      return TRUE;

  return FALSE;
}

/* Gives each GPU of @monitor a group after @last, unless it has one. Returns the last of them. */
static GtkWidget *
add_gpus (SpwPreferences *self, SpwMonitor *monitor, GtkWidget *last)
{
  GListModel *devices = spw_monitor_get_devices (monitor);
  SpwSource *source = spw_monitor_get_source (monitor);

  for (guint i = 0; spw_source_is_live (source) && i < g_list_model_get_n_items (devices); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, i);
      GtkWidget *next = gtk_widget_get_next_sibling (last);

      if (next == NULL || spw_device_bin_get_device (next) != device)
        gtk_box_insert_child_after (self->gpus,
                                    spw_gpu_preferences_new (source, device, self->settings), last);
      last = gtk_widget_get_next_sibling (last);
    }

  return last;
}

/* A group stays for as long as its GPU does, so that nothing typed into it is lost. */
static void
show_gpus (SpwPreferences *self)
{
  GtkWidget *last = self->no_gpus, *next;

  while ((next = gtk_widget_get_next_sibling (last)) != NULL)
    if (is_still_watched (self, spw_device_bin_get_device (next)))
      last = next;
    else
      gtk_box_remove (self->gpus, next);

  last = self->no_gpus;
  for (guint i = 0; spw_watchlist_get (self->watchlist, i) != NULL; i++)
    last = add_gpus (self, spw_watchlist_get (self->watchlist, i), last);
  gtk_widget_set_visible (self->no_gpus, last == self->no_gpus);
}

static void
indicator_on_cb (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  SpwPreferences *self = user_data;

  spw_fact_group_take (self->indicator, _ ("Indicator"), g_strdup (C_ ("indicator", "On")));
  adw_preferences_group_set_description (ADW_PREFERENCES_GROUP (self->indicator), NULL);
  spw_fact_group_finish (self->indicator);
}

static void
indicator_off_cb (GDBusConnection *bus, const char *name, gpointer user_data)
{
  SpwPreferences *self = user_data;
  g_autofree char *install = spw_indicator_get_install_command ();

  adw_preferences_group_set_description (
      ADW_PREFERENCES_GROUP (self->indicator),
      _ ("An extension shows free GPU memory in GNOME’s top bar. You turn it on in a terminal."));
  if (install != NULL)
    spw_fact_group_add_command (self->indicator, _ ("Install It"), install);
  spw_fact_group_add_command (self->indicator, _ ("Log Out and In Again, and Turn It On"),
                              "gnome-extensions enable " SPW_INDICATOR_UUID);
  spw_fact_group_finish (self->indicator);
}

/* The indicator owns a name on the bus while it is on. */
static void
show_indicator (SpwPreferences *self)
{
  if (spw_indicator_is_supported ())
    self->indicator_id =
        g_bus_watch_name (G_BUS_TYPE_SESSION, APP_ID ".Indicator", G_BUS_NAME_WATCHER_FLAGS_NONE,
                          indicator_on_cb, indicator_off_cb, self, NULL);
}

static void
copy_cb (GtkWidget *widget, const char *action, GVariant *text)
{
  gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), g_variant_get_string (text, NULL));
  adw_preferences_window_add_toast (ADW_PREFERENCES_WINDOW (widget), adw_toast_new (_ ("Copied")));
}

static void
command_typed_cb (SpwPreferences *self)
{
  self->has_typed_command = TRUE;
}

/* Not with each key, like the rest: half a command must never run. */
static void
store_command (SpwPreferences *self)
{
  g_autofree char *command = g_strstrip (g_strdup (gtk_editable_get_text (self->command)));

  if (self->has_typed_command)
    g_settings_set_string (self->settings, "alert-command", command);
  self->has_typed_command = FALSE;
}

static void
clear_response_cb (SpwPreferences *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "app.clear-history", NULL);
}

static void
clear_clicked_cb (SpwPreferences *self)
{
  AdwMessageDialog *dialog = spw_create_question (
      GTK_WINDOW (self), _ ("Clear the History?"),
      _ ("All stored samples and episodes will be deleted."), _ ("_Cancel"), _ ("C_lear"));

  g_signal_connect_object (dialog, "response::yes", G_CALLBACK (clear_response_cb), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
spw_preferences_dispose (GObject *object)
{
  SpwPreferences *self = SPW_PREFERENCES (object);

  g_clear_handle_id (&self->indicator_id, g_bus_unwatch_name);
  if (self->watchlist != NULL)
    g_signal_handlers_disconnect_by_data (self->watchlist, self);
  g_clear_object (&self->watchlist);

  G_OBJECT_CLASS (spw_preferences_parent_class)->dispose (object);
}

static void
spw_preferences_finalize (GObject *object)
{
  g_object_unref (SPW_PREFERENCES (object)->settings);

  G_OBJECT_CLASS (spw_preferences_parent_class)->finalize (object);
}

static void
spw_preferences_class_init (SpwPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_preferences_dispose;
  G_OBJECT_CLASS (klass)->finalize = spw_preferences_finalize;

  gtk_widget_class_install_action (widget_class, "win.copy", "s", copy_cb);
  g_type_ensure (SPW_TYPE_FACT_GROUP);
  spw_widget_class_set_template (widget_class, "spw-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, interval);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, command);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, expected);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, gpus);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, no_gpus);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, indicator);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, hosts);
  gtk_widget_class_bind_template_callback (widget_class, command_typed_cb);
  gtk_widget_class_bind_template_callback (widget_class, store_command);
  gtk_widget_class_bind_template_callback (widget_class, clear_clicked_cb);
  for (guint i = 0; i < G_N_ELEMENTS (switch_keys); i++)
    gtk_widget_class_bind_template_child_full (widget_class, switch_keys[i], FALSE, 0);
}

static void
spw_preferences_init (SpwPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static GtkWindow *
create (GtkApplication *application, GSettings *settings, SpwWatchlist *watchlist)
{
  SpwPreferences *self = g_object_new (SPW_TYPE_PREFERENCES, "application", application, NULL);
  g_autofree char *command = g_settings_get_string (settings, "alert-command");

  self->settings = g_object_ref (settings);
  g_settings_bind (settings, "refresh-interval", self->interval, "value", G_SETTINGS_BIND_DEFAULT);
  for (guint i = 0; i < G_N_ELEMENTS (switch_keys); i++)
    g_settings_bind (
        settings, switch_keys[i],
        gtk_widget_get_template_child (GTK_WIDGET (self), SPW_TYPE_PREFERENCES, switch_keys[i]),
        "active", G_SETTINGS_BIND_DEFAULT);

  gtk_editable_set_text (self->command, command);
  self->has_typed_command = FALSE;

  spw_word_list_bind (self->expected, settings, "expected-apps", NULL, FALSE);
  adw_preferences_window_add (ADW_PREFERENCES_WINDOW (self), spw_guard_preferences_new (settings));
  adw_preferences_window_add (ADW_PREFERENCES_WINDOW (self), spw_server_preferences_new (settings));

  spw_word_list_bind (self->hosts, settings, "watched-hosts", NULL, FALSE);
  show_indicator (self);

  self->watchlist = g_object_ref (watchlist);
  g_signal_connect_swapped (watchlist, "updated", G_CALLBACK (show_gpus), self);
  show_gpus (self);

  return GTK_WINDOW (self);
}

/* Nullable. */
static GtkWindow *
find (GtkApplication *application)
{
  for (GList *item = gtk_application_get_windows (application); item != NULL; item = item->next)
    if (SPW_IS_PREFERENCES (item->data))
      return item->data;

  return NULL;
}

/* @page is "gpu", "guard" or "indicator", or NULL to leave the choice as it is. */
void
spw_preferences_show (GtkApplication *application,
                      GSettings *settings,
                      SpwWatchlist *watchlist,
                      const char *page)
{
  GtkWindow *parent = gtk_application_get_active_window (application);
  GtkWindow *window = find (application);

  if (window == NULL)
    {
      window = create (application, settings, watchlist);
      gtk_window_set_transient_for (window, parent);
    }

  if (page != NULL)
    adw_preferences_window_set_visible_page_name (ADW_PREFERENCES_WINDOW (window), page);
  gtk_window_present (window);
}

void
spw_preferences_close (GtkApplication *application)
{
  if (find (application) != NULL)
    gtk_window_destroy (find (application));
}
