/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-connect-window.h"

#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-widgets.h"
#include "settings/spw-settings.h"

struct _SpwConnectWindow
{
  AdwWindow parent_instance;

  GtkEditable *host;
  GtkEditable *command;
  GtkLabel *complaint;
  GtkListBox *known;

  GSettings *settings;
  char *edited_host; /* of the parent, whose connection has failed; nullable */
};

G_DEFINE_FINAL_TYPE (SpwConnectWindow, spw_connect_window, ADW_TYPE_WINDOW)

static void
connect_to (SpwConnectWindow *self, const char *typed)
{
  g_autofree char *host = g_strstrip (g_strdup (typed));
  const char *command = gtk_editable_get_text (self->command);
  gboolean is_same_host = g_strcmp0 (host, self->edited_host) == 0;
  GtkWindow *replaced = NULL;
  g_autoptr (GError) error = NULL;

  if (!spw_agent_launcher_check_host (host, &error))
    {
      gtk_label_set_label (self->complaint, error->message);
      gtk_widget_set_visible (GTK_WIDGET (self->complaint), TRUE);
      return;
    }

  g_settings_set_string (self->settings, "remote-command", command);
  if (is_same_host && spw_settings_is_listed (self->settings, "watched-hosts", host))
    spw_settings_watch_host (self->settings, host, command);
  if (self->edited_host != NULL && !is_same_host)
    replaced = gtk_window_get_transient_for (GTK_WINDOW (self));

  /* The parent may go first, and GTK would keep a pointer to it. */
  gtk_window_set_transient_for (GTK_WINDOW (self), NULL);
  gtk_window_destroy (GTK_WINDOW (self));
  g_action_group_activate_action (G_ACTION_GROUP (g_application_get_default ()), "connect",
                                  g_variant_new_string (host));
  if (replaced != NULL)
    gtk_window_close (replaced);
}

static void
connect_cb (SpwConnectWindow *self)
{
  connect_to (self, gtk_editable_get_text (self->host));
}

static void
known_activated_cb (SpwConnectWindow *self, GtkListBoxRow *row)
{
  g_auto (GStrv) hosts = g_settings_get_strv (self->settings, "hosts");

  connect_to (self, hosts[gtk_list_box_row_get_index (row)]);
}

static void
spw_connect_window_finalize (GObject *object)
{
  g_object_unref (SPW_CONNECT_WINDOW (object)->settings);
  g_free (SPW_CONNECT_WINDOW (object)->edited_host);

  G_OBJECT_CLASS (spw_connect_window_parent_class)->finalize (object);
}

static void
spw_connect_window_class_init (SpwConnectWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_connect_window_finalize;

  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  spw_widget_class_set_template (widget_class, "spw-connect-window");
  gtk_widget_class_bind_template_child (widget_class, SpwConnectWindow, host);
  gtk_widget_class_bind_template_child (widget_class, SpwConnectWindow, command);
  gtk_widget_class_bind_template_child (widget_class, SpwConnectWindow, complaint);
  gtk_widget_class_bind_template_child (widget_class, SpwConnectWindow, known);
  gtk_widget_class_bind_template_callback (widget_class, connect_cb);
  gtk_widget_class_bind_template_callback (widget_class, known_activated_cb);
}

static void
spw_connect_window_init (SpwConnectWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* @edited is the connection of @parent, which the new one then replaces; or NULL. */
void
spw_connect_window_show (GtkWindow *parent, GSettings *settings, const SpwAgentLauncher *edited)
{
  SpwConnectWindow *self = g_object_new (SPW_TYPE_CONNECT_WINDOW, "transient-for", parent, NULL);
  g_autofree char *command = g_settings_get_string (settings, "remote-command");

  self->settings = g_object_ref (settings);
  self->edited_host = g_strdup (edited != NULL ? edited->host : NULL);
  gtk_editable_set_text (self->host, edited != NULL ? edited->host : "");
  gtk_editable_set_text (self->command, edited != NULL ? edited->command : command);
  spw_word_list_bind (self->known, settings, "hosts", NULL, TRUE);
  gtk_window_set_focus (GTK_WINDOW (self), GTK_WIDGET (self->host));
  gtk_window_present (GTK_WINDOW (self));
}
