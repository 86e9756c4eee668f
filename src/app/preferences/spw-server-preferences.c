/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-server-preferences.h"

#include <glib/gi18n.h>

#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-widgets.h"
#include "probe/servers/spw-server-config.h"
#include "settings/spw-settings.h"

struct _SpwServerPreferences
{
  AdwPreferencesPage parent_instance;

  GtkListBox *list;
  GtkEditable *address;
  GtkEditable *key;
  GtkLabel *complaint;

  GSettings *settings;
};

G_DEFINE_FINAL_TYPE (SpwServerPreferences, spw_server_preferences, ADW_TYPE_PREFERENCES_PAGE)

static gboolean
add_server (SpwServerPreferences *self, GError **error)
{
  g_autofree char *url = spw_server_url_parse (gtk_editable_get_text (self->address), error);
  g_autofree char *key = spw_server_key_parse (gtk_editable_get_text (self->key));

  if (url != NULL && key == NULL && *gtk_editable_get_text (self->key) != '\0')
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("An API key can hold only plain ASCII characters"));
      return FALSE;
    }
  if (url == NULL || (key != NULL && !spw_server_url_store_key (url, key, error)))
    return FALSE;

  /* Taken out first, so that a new key for a listed server is tried at once. */
  spw_settings_set_listed (self->settings, "servers", url, FALSE);
  spw_settings_set_listed (self->settings, "servers", url, TRUE);
  gtk_editable_set_text (self->address, "");
  gtk_editable_set_text (self->key, "");
  return TRUE;
}

static void
add_cb (SpwServerPreferences *self)
{
  g_autoptr (GError) error = NULL;

  if (!add_server (self, &error))
    gtk_label_set_label (self->complaint, error->message);
  gtk_widget_set_visible (GTK_WIDGET (self->complaint), error != NULL);
}

static void
forget_key (const char *url)
{
  spw_server_url_store_key (url, "", NULL);
}

static void
spw_server_preferences_finalize (GObject *object)
{
  g_object_unref (SPW_SERVER_PREFERENCES (object)->settings);

  G_OBJECT_CLASS (spw_server_preferences_parent_class)->finalize (object);
}

static void
spw_server_preferences_class_init (SpwServerPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_server_preferences_finalize;

  spw_widget_class_set_template (widget_class, "spw-server-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwServerPreferences, list);
  gtk_widget_class_bind_template_child (widget_class, SpwServerPreferences, address);
  gtk_widget_class_bind_template_child (widget_class, SpwServerPreferences, key);
  gtk_widget_class_bind_template_child (widget_class, SpwServerPreferences, complaint);
  gtk_widget_class_bind_template_callback (widget_class, add_cb);
}

static void
spw_server_preferences_init (SpwServerPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

AdwPreferencesPage *
spw_server_preferences_new (GSettings *settings)
{
  SpwServerPreferences *self = g_object_new (SPW_TYPE_SERVER_PREFERENCES, NULL);

  self->settings = g_object_ref (settings);
  spw_word_list_bind (self->list, settings, "servers", forget_key, FALSE);
  return ADW_PREFERENCES_PAGE (self);
}
