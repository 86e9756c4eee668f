/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-word-list.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "settings/spw-settings.h"

#define BINDING_KEY "spw-word-list"

typedef struct
{
  GSettings *settings;
  const char *key; /* static */
  void (*removed) (const char *word);
  GtkStringList *words;
  gboolean is_activatable;
} Binding;

static void
binding_free (gpointer data)
{
  Binding *self = data;

  g_object_unref (self->settings);
  g_object_unref (self->words);
  g_free (self);
}

static void
remove_cb (GtkWidget *button, Binding *self)
{
  GtkWidget *row = gtk_widget_get_ancestor (button, ADW_TYPE_ACTION_ROW);
  g_autofree char *word = g_strdup (gtk_string_list_get_string (
      self->words, gtk_list_box_row_get_index (GTK_LIST_BOX_ROW (row))));

  if (self->removed != NULL)
    self->removed (word);
  spw_settings_set_listed (self->settings, self->key, word, FALSE);
}

static GtkWidget *
create_row (gpointer item, gpointer self)
{
  g_autofree char *markup = g_markup_escape_text (gtk_string_object_get_string (item), -1);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", markup, "activatable",
                                 ((Binding *) self)->is_activatable, NULL);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Remove"), "valign", GTK_ALIGN_CENTER, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  gtk_string_object_get_string (item), -1);
  g_signal_connect (button, "clicked", G_CALLBACK (remove_cb), self);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), button);
  return row;
}

static void
show_words (GtkListBox *list)
{
  Binding *self = g_object_get_data (G_OBJECT (list), BINDING_KEY);
  g_auto (GStrv) words = g_settings_get_strv (self->settings, self->key);

  gtk_string_list_splice (self->words, 0, g_list_model_get_n_items (G_LIST_MODEL (self->words)),
                          (const char *const *) words);
  gtk_widget_set_visible (GTK_WIDGET (list), words[0] != NULL);
}

void
spw_word_list_bind (GtkListBox *list,
                    GSettings *settings,
                    const char *key,
                    void (*removed) (const char *word),
                    gboolean is_activatable)
{
  g_autofree char *signal = g_strconcat ("changed::", key, NULL);
  Binding *self = g_new (Binding, 1);

  *self = (Binding){ g_object_ref (settings), key, removed, gtk_string_list_new (NULL),
                     is_activatable };
  g_object_set_data_full (G_OBJECT (list), BINDING_KEY, self, binding_free);
  gtk_list_box_bind_model (list, G_LIST_MODEL (self->words), create_row, self, NULL);
  g_signal_connect_object (settings, signal, G_CALLBACK (show_words), list, G_CONNECT_SWAPPED);
  show_words (list);
}
