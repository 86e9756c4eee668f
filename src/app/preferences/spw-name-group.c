/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-name-group.h"

#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-widgets.h"
#include "settings/spw-settings.h"

struct _SpwNameGroup
{
  AdwPreferencesGroup parent_instance;

  GtkListBox *list;
  GtkEditable *entry;

  GSettings *settings;
  const char *key;
};

G_DEFINE_FINAL_TYPE (SpwNameGroup, spw_name_group, ADW_TYPE_PREFERENCES_GROUP)

static void
add_cb (SpwNameGroup *self)
{
  g_autofree char *name = g_strstrip (g_strdup (gtk_editable_get_text (self->entry)));

  if (*name != '\0')
    spw_settings_set_listed (self->settings, self->key, name, TRUE);
  gtk_editable_set_text (self->entry, "");
}

static void
spw_name_group_dispose (GObject *object)
{
  SpwNameGroup *self = SPW_NAME_GROUP (object);

  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_name_group_parent_class)->dispose (object);
}

static void
spw_name_group_class_init (SpwNameGroupClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_name_group_dispose;

  spw_widget_class_set_template (widget_class, "spw-name-group");
  gtk_widget_class_bind_template_child (widget_class, SpwNameGroup, list);
  gtk_widget_class_bind_template_child (widget_class, SpwNameGroup, entry);
  gtk_widget_class_bind_template_callback (widget_class, add_cb);
}

static void
spw_name_group_init (SpwNameGroup *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
spw_name_group_bind (SpwNameGroup *self, GSettings *settings, const char *key)
{
  self->settings = g_object_ref (settings);
  self->key = key;
  spw_word_list_bind (self->list, settings, key, NULL, FALSE);
}
