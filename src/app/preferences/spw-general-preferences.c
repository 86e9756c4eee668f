/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-general-preferences.h"

#include <glib/gi18n.h>

#include "app/preferences/spw-indicator-row.h"
#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-widgets.h"
#include "settings/spw-settings.h"

struct _SpwGeneralPreferences
{
  AdwPreferencesPage parent_instance;

  AdwActionRow *keep_watching_row;
  GtkSwitch *keep_watching;
  GtkAdjustment *interval;
  GtkSwitch *keep_history;
  GtkListBox *hosts;

  GSettings *settings;
};

G_DEFINE_FINAL_TYPE (SpwGeneralPreferences, spw_general_preferences, ADW_TYPE_PREFERENCES_PAGE)

static void
keep_watching_cb (SpwGeneralPreferences *self)
{
  spw_settings_keep_watching (self->settings, gtk_switch_get_active (self->keep_watching));
}

static const char *
describe_watching (gboolean stays, gboolean starts)
{
  if (stays && !starts)
    return _ ("Go on when the window is closed, but do not start at login");
  if (starts && !stays)
    return _ ("Start at login, but do not go on when the window is closed");

  return _ ("Go on when the window is closed, and start at login");
}

/* One switch stands for two settings, which can also be set apart. */
static void
show_watching (SpwGeneralPreferences *self)
{
  gboolean stays = g_settings_get_boolean (self->settings, "run-in-background");
  gboolean starts = g_settings_get_boolean (self->settings, "start-at-login");

  g_signal_handlers_block_by_func (self->keep_watching, keep_watching_cb, self);
  gtk_switch_set_active (self->keep_watching, stays || starts);
  g_signal_handlers_unblock_by_func (self->keep_watching, keep_watching_cb, self);
  adw_action_row_set_subtitle (self->keep_watching_row, describe_watching (stays, starts));
}

static void
clear_response_cb (SpwGeneralPreferences *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "app.clear-history", NULL);
}

static void
clear_clicked_cb (SpwGeneralPreferences *self)
{
  AdwMessageDialog *dialog = spw_create_question (
      GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), _ ("Clear the History?"),
      _ ("All stored samples and episodes will be deleted."), _ ("_Cancel"), _ ("C_lear"));

  g_signal_connect_object (dialog, "response::yes", G_CALLBACK (clear_response_cb), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
spw_general_preferences_dispose (GObject *object)
{
  SpwGeneralPreferences *self = SPW_GENERAL_PREFERENCES (object);

  if (self->settings != NULL)
    g_signal_handlers_disconnect_by_data (self->settings, self);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_general_preferences_parent_class)->dispose (object);
}

static void
spw_general_preferences_class_init (SpwGeneralPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_general_preferences_dispose;

  g_type_ensure (SPW_TYPE_INDICATOR_ROW);
  spw_widget_class_set_template (widget_class, "spw-general-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwGeneralPreferences, keep_watching_row);
  gtk_widget_class_bind_template_child (widget_class, SpwGeneralPreferences, keep_watching);
  gtk_widget_class_bind_template_child (widget_class, SpwGeneralPreferences, interval);
  gtk_widget_class_bind_template_child (widget_class, SpwGeneralPreferences, keep_history);
  gtk_widget_class_bind_template_child (widget_class, SpwGeneralPreferences, hosts);
  gtk_widget_class_bind_template_callback (widget_class, keep_watching_cb);
  gtk_widget_class_bind_template_callback (widget_class, clear_clicked_cb);
}

static void
spw_general_preferences_init (SpwGeneralPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

AdwPreferencesPage *
spw_general_preferences_new (GSettings *settings)
{
  SpwGeneralPreferences *self = g_object_new (SPW_TYPE_GENERAL_PREFERENCES, NULL);

  self->settings = g_object_ref (settings);
  g_signal_connect_swapped (settings, "changed", G_CALLBACK (show_watching), self);
  show_watching (self);

  g_settings_bind (settings, "refresh-interval", self->interval, "value", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind (settings, "keep-history", self->keep_history, "active", G_SETTINGS_BIND_DEFAULT);
  spw_word_list_bind (self->hosts, settings, "watched-hosts", NULL, FALSE);
  return ADW_PREFERENCES_PAGE (self);
}
