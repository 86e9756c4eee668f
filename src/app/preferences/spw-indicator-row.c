/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-indicator-row.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"
#include "watcher/desktop/spw-indicator.h"

struct _SpwIndicatorRow
{
  AdwActionRow parent_instance;

  GtkSwitch *toggle;
  GtkWidget *copy;

  SpwIndicator *indicator; /* nullable */
  char *install_command;   /* nullable */
};

G_DEFINE_FINAL_TYPE (SpwIndicatorRow, spw_indicator_row, ADW_TYPE_ACTION_ROW)

static const char *
describe (SpwIndicatorState state, gboolean needs_install)
{
  if (needs_install)
    return _ ("Install it by running a command in a terminal, then log out and in again");
  if (state == SPW_INDICATOR_NOT_FOUND)
    return _ ("Log out and in again first, so that GNOME finds it");
  if (state == SPW_INDICATOR_BLOCKED)
    return _ ("Allow extensions in GNOME’s Extensions app first");
  if (state == SPW_INDICATOR_BROKEN)
    return _ ("GNOME cannot run it, and its Extensions app says why");
  if (state == SPW_INDICATOR_NO_ANSWER)
    return _ ("Turn on “Spillway” in GNOME’s Extensions app");

  return _ ("Free GPU memory, with a menu of who holds the rest");
}

static void
show_state (SpwIndicatorRow *self)
{
  SpwIndicatorState state = spw_indicator_get_state (self->indicator);
  gboolean needs_install = state == SPW_INDICATOR_NOT_FOUND && self->install_command != NULL;
  GtkWidget *toggle = GTK_WIDGET (self->toggle);

  gtk_switch_set_active (self->toggle, state == SPW_INDICATOR_ON);
  gtk_widget_set_sensitive (toggle, state == SPW_INDICATOR_ON || state == SPW_INDICATOR_OFF);
  gtk_widget_set_visible (toggle, !needs_install);
  gtk_widget_set_visible (self->copy, needs_install);
  adw_action_row_set_subtitle (ADW_ACTION_ROW (self), describe (state, needs_install));
}

static void
switched_cb (SpwIndicatorRow *self)
{
  gboolean is_wanted = gtk_switch_get_active (self->toggle);

  if (is_wanted != (spw_indicator_get_state (self->indicator) == SPW_INDICATOR_ON))
    spw_indicator_set_enabled (self->indicator, is_wanted);
}

static void
copy_cb (SpwIndicatorRow *self)
{
  GtkRoot *window = gtk_widget_get_root (GTK_WIDGET (self));

  gdk_clipboard_set_text (gtk_widget_get_clipboard (self->copy), self->install_command);
  adw_preferences_window_add_toast (ADW_PREFERENCES_WINDOW (window), adw_toast_new (_ ("Copied")));
}

static void
spw_indicator_row_dispose (GObject *object)
{
  SpwIndicatorRow *self = SPW_INDICATOR_ROW (object);

  g_clear_object (&self->indicator);
  g_clear_pointer (&self->install_command, g_free);

  G_OBJECT_CLASS (spw_indicator_row_parent_class)->dispose (object);
}

static void
spw_indicator_row_class_init (SpwIndicatorRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_indicator_row_dispose;

  spw_widget_class_set_template (widget_class, "spw-indicator-row");
  gtk_widget_class_bind_template_child (widget_class, SpwIndicatorRow, toggle);
  gtk_widget_class_bind_template_child (widget_class, SpwIndicatorRow, copy);
  gtk_widget_class_bind_template_callback (widget_class, switched_cb);
  gtk_widget_class_bind_template_callback (widget_class, copy_cb);
}

static void
spw_indicator_row_init (SpwIndicatorRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  self->indicator =
      spw_indicator_new (g_application_get_dbus_connection (g_application_get_default ()));
  if (self->indicator == NULL)
    return;

  self->install_command = spw_indicator_get_install_command ();
  gtk_widget_set_tooltip_text (self->copy, self->install_command);
  g_signal_connect_object (self->indicator, "changed", G_CALLBACK (show_state), self,
                           G_CONNECT_SWAPPED);
  show_state (self);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
}
