/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/preferences/spw-guard-preferences.h"

#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-widgets.h"
#include "settings/spw-settings.h"

struct _SpwGuardPreferences
{
  AdwPreferencesPage parent_instance;

  GtkListBox *list;
  GtkEditable *entry;

  GSettings *settings;
};

G_DEFINE_FINAL_TYPE (SpwGuardPreferences, spw_guard_preferences, ADW_TYPE_PREFERENCES_PAGE)

static void
add_cb (SpwGuardPreferences *self)
{
  g_autofree char *name = g_strstrip (g_strdup (gtk_editable_get_text (self->entry)));

  if (*name != '\0')
    spw_settings_set_listed (self->settings, "guard-protected", name, TRUE);
  gtk_editable_set_text (self->entry, "");
}

static void
spw_guard_preferences_finalize (GObject *object)
{
  g_object_unref (SPW_GUARD_PREFERENCES (object)->settings);

  G_OBJECT_CLASS (spw_guard_preferences_parent_class)->finalize (object);
}

static void
spw_guard_preferences_class_init (SpwGuardPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_guard_preferences_finalize;

  spw_widget_class_set_template (widget_class, "spw-guard-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwGuardPreferences, list);
  gtk_widget_class_bind_template_child (widget_class, SpwGuardPreferences, entry);
  gtk_widget_class_bind_template_callback (widget_class, add_cb);
}

static void
spw_guard_preferences_init (SpwGuardPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

AdwPreferencesPage *
spw_guard_preferences_new (GSettings *settings)
{
  SpwGuardPreferences *self = g_object_new (SPW_TYPE_GUARD_PREFERENCES, NULL);
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GAction) mode = g_settings_create_action (settings, "guard");

  self->settings = g_object_ref (settings);
  g_action_map_add_action (G_ACTION_MAP (actions), mode);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "preferences", G_ACTION_GROUP (actions));
  spw_word_list_bind (self->list, settings, "guard-protected", NULL, FALSE);
  return ADW_PREFERENCES_PAGE (self);
}
