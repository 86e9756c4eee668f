/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "ui/preferences/spw-preferences.h"

#include <glib/gi18n.h>

#include "config/spw-settings.h"
#include "ui/preferences/spw-gpu-preferences.h"
#include "ui/preferences/spw-guard-preferences.h"
#include "ui/preferences/spw-server-preferences.h"
#include "ui/preferences/spw-word-list.h"

struct _SpwPreferences
{
  AdwPreferencesWindow parent_instance;

  GtkAdjustment *interval;
  GtkEditable *command;
  GtkListBox *expected;
  GtkBox *gpus;
  GtkWidget *no_gpus;

  GSettings *settings;

  gboolean has_typed_command;
};

/* The template has a switch for each of these settings, with the key as its id. */
static const char *const switch_keys[] = { "run-in-background", "start-at-login",  "keep-history",
                                           "notify-low",        "notify-critical", "notify-spill",
                                           "notify-forecast",   "notify-offload" };

G_DEFINE_FINAL_TYPE (SpwPreferences, spw_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static void
devices_changed_cb (SpwPreferences *self,
                    guint position,
                    guint n_removed,
                    guint n_added,
                    GListModel *devices)
{
  GtkWidget *before = self->no_gpus;

  for (guint i = 0; i < position; i++)
    before = gtk_widget_get_next_sibling (before);
  for (guint i = 0; i < n_removed; i++)
    gtk_box_remove (self->gpus, gtk_widget_get_next_sibling (before));

  for (guint i = n_added; i > 0; i--)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, position + i - 1);

      gtk_box_insert_child_after (self->gpus, spw_gpu_preferences_new (device, self->settings),
                                  before);
    }
  gtk_widget_set_visible (self->no_gpus, g_list_model_get_n_items (devices) == 0);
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
spw_preferences_finalize (GObject *object)
{
  SpwPreferences *self = SPW_PREFERENCES (object);

  g_object_unref (self->settings);

  G_OBJECT_CLASS (spw_preferences_parent_class)->finalize (object);
}

static void
spw_preferences_class_init (SpwPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_preferences_finalize;

  spw_widget_class_set_template (widget_class, "spw-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, interval);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, command);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, expected);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, gpus);
  gtk_widget_class_bind_template_child (widget_class, SpwPreferences, no_gpus);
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

/* @session gives the GPUs, and may be NULL. */
GtkWindow *
spw_preferences_new (GtkApplication *application, GSettings *settings, SpwSessionProxy *session)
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

  if (session != NULL)
    {
      GListModel *devices = spw_session_proxy_get_devices (session);

      g_signal_connect_object (devices, "items-changed", G_CALLBACK (devices_changed_cb), self,
                               G_CONNECT_SWAPPED);
      devices_changed_cb (self, 0, 0, g_list_model_get_n_items (devices), devices);
    }

  return GTK_WINDOW (self);
}
