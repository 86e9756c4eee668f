/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/preferences/spw-guard-preferences.h"

#include "app/preferences/spw-name-group.h"
#include "app/widgets/spw-widgets.h"

struct _SpwGuardPreferences
{
  AdwPreferencesPage parent_instance;

  SpwNameGroup *protected_names;
};

G_DEFINE_FINAL_TYPE (SpwGuardPreferences, spw_guard_preferences, ADW_TYPE_PREFERENCES_PAGE)

static void
spw_guard_preferences_class_init (SpwGuardPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (SPW_TYPE_NAME_GROUP);
  spw_widget_class_set_template (widget_class, "spw-guard-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwGuardPreferences, protected_names);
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

  g_action_map_add_action (G_ACTION_MAP (actions), mode);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "preferences", G_ACTION_GROUP (actions));
  spw_name_group_bind (self->protected_names, settings, "guard-protected");
  return ADW_PREFERENCES_PAGE (self);
}
