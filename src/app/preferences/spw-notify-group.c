/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-notify-group.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"

struct _SpwNotifyGroup
{
  AdwPreferencesGroup parent_instance;

  AdwActionRow *custom_row;

  GSettings *settings;
  GSimpleAction *choose; /* its state is the choice */
};

G_DEFINE_FINAL_TYPE (SpwNotifyGroup, spw_notify_group, ADW_TYPE_PREFERENCES_GROUP)

static const struct
{
  const char *key;
  const char *name;
  gboolean is_trouble;
} kinds[] = {
  { "notify-low", N_ ("Low memory"), FALSE },
  { "notify-critical", N_ ("Critically low memory"), TRUE },
  { "notify-spill", N_ ("A spill"), TRUE },
  { "notify-forecast", N_ ("A fast climb"), FALSE },
  { "notify-offload", N_ ("A model that runs partly on the CPU"), FALSE },
};

static gboolean
includes (const char *choice, guint kind)
{
  return g_str_equal (choice, "everything") ||
         (g_str_equal (choice, "trouble") && kinds[kind].is_trouble);
}

static gboolean
is_stored (GSettings *settings, const char *choice)
{
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_settings_get_boolean (settings, kinds[i].key) != includes (choice, i))
      return FALSE;

  return TRUE;
}

static const char *
find_choice (GSettings *settings)
{
  static const char *const choices[] = { "everything", "trouble", "nothing" };

  for (guint i = 0; i < G_N_ELEMENTS (choices); i++)
    if (is_stored (settings, choices[i]))
      return choices[i];

  return "custom";
}

static void
show_choice (SpwNotifyGroup *self)
{
  const char *choice = find_choice (self->settings);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_settings_get_boolean (self->settings, kinds[i].key))
      g_string_append_printf (names, "%s%s", names->len > 0 ? " · " : "", _ (kinds[i].name));

  adw_action_row_set_subtitle (self->custom_row, names->str);
  gtk_widget_set_visible (GTK_WIDGET (self->custom_row), g_str_equal (choice, "custom"));
  g_simple_action_set_state (self->choose, g_variant_new_string (choice));
}

/* The keys are written in one step, so that no mix of the old and the new shows or takes effect. */
static void
choose_cb (SpwNotifyGroup *self, GVariant *value)
{
  const char *choice = g_variant_get_string (value, NULL);
  g_autoptr (GSettingsSchema) schema = NULL;
  g_autoptr (GSettings) batch = NULL;

  if (g_str_equal (choice, "custom"))
    return;

  g_object_get (self->settings, "settings-schema", &schema, NULL);
  batch = g_settings_new_full (schema, NULL, NULL);
  g_settings_delay (batch);
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    g_settings_set_boolean (batch, kinds[i].key, includes (choice, i));
  g_settings_apply (batch);
}

static void
spw_notify_group_dispose (GObject *object)
{
  SpwNotifyGroup *self = SPW_NOTIFY_GROUP (object);

  if (self->settings != NULL)
    g_signal_handlers_disconnect_by_data (self->settings, self);
  g_clear_object (&self->settings);
  g_clear_object (&self->choose);

  G_OBJECT_CLASS (spw_notify_group_parent_class)->dispose (object);
}

static void
spw_notify_group_class_init (SpwNotifyGroupClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_notify_group_dispose;

  spw_widget_class_set_template (widget_class, "spw-notify-group");
  gtk_widget_class_bind_template_child (widget_class, SpwNotifyGroup, custom_row);
}

static void
spw_notify_group_init (SpwNotifyGroup *self)
{
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();

  gtk_widget_init_template (GTK_WIDGET (self));

  self->choose =
      g_simple_action_new_stateful ("choose", G_VARIANT_TYPE_STRING, g_variant_new_string (""));
  g_signal_connect_swapped (self->choose, "change-state", G_CALLBACK (choose_cb), self);
  g_action_map_add_action (G_ACTION_MAP (actions), G_ACTION (self->choose));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "notify", G_ACTION_GROUP (actions));
}

void
spw_notify_group_bind (SpwNotifyGroup *self, GSettings *settings)
{
  self->settings = g_object_ref (settings);
  g_signal_connect_swapped (settings, "changed", G_CALLBACK (show_choice), self);
  show_choice (self);
}
