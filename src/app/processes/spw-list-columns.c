/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/processes/spw-list-columns.h"

#include "app/widgets/spw-compat.h"
#include "app/widgets/spw-widgets.h"
#include "client/objects/spw-device.h"
#include "client/objects/spw-process.h"
#include "settings/spw-settings.h"

#define KEY_KEY "spw-sort-key"
#define ITEM_KEY "spw-list-item"

static const SpwSortKey order[] = {
  SPW_SORT_GPU,     SPW_SORT_USER, SPW_SORT_PID,     SPW_SORT_VRAM, SPW_SORT_CHANGE, SPW_SORT_GTT,
  SPW_SORT_SPILLED, SPW_SORT_BUSY, SPW_SORT_ENGINES, SPW_SORT_CPU,  SPW_SORT_RSS,    SPW_SORT_TIME,
};

/* Of a column, or of a label in one. */
SpwSortKey
spw_list_columns_get_key (gpointer object)
{
  const char *name = g_object_get_data (object, KEY_KEY);

  return name != NULL ? spw_sort_key_from_string (name) : SPW_SORT_NAME;
}

static void
update_label (GtkLabel *label, SpwProcess *process)
{
  g_autofree char *text =
      spw_row_format (spw_process_get_row (process), spw_list_columns_get_key (label));

  gtk_label_set_label (label, text != NULL ? text : "");
  if (spw_list_columns_get_key (label) == SPW_SORT_GTT)
    spw_widget_set_variant (
        label, spw_process_get_row (process)->process->spilled >= SPW_MIB ? "has-spilled" : NULL);
}

/* The widths are reserved, so that the columns stand still while the figures change. */
static void
setup_cb (GtkListItemFactory *factory, GtkListItem *item, gpointer name)
{
  static const int widths[SPW_N_SORT_KEYS] = { [SPW_SORT_BUSY] = 6,
                                               [SPW_SORT_ENGINES] = 12,
                                               [SPW_SORT_CPU] = 6,
                                               [SPW_SORT_TIME] = 10,
                                               [SPW_SORT_GPU] = 2 };
  static const char *const classes[SPW_N_SORT_KEYS][4] = {
    [SPW_SORT_VRAM] = { "heading" },
    [SPW_SORT_SPILLED] = { "heading", "error" },
  };
  SpwSortKey key = spw_sort_key_from_string (name);
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, "width-chars", widths[key] > 0 ? widths[key] : 8,
                    "css-classes", classes[key], NULL);

  gtk_widget_add_css_class (label, "numeric");
  g_object_set_data (G_OBJECT (label), KEY_KEY, name);
  g_object_set_data (G_OBJECT (label), ITEM_KEY, item);
  gtk_list_item_set_child (item, label);
}

static void
bind_cb (GtkListItemFactory *factory, GtkListItem *item)
{
  g_signal_connect_object (gtk_list_item_get_item (item), "updated", G_CALLBACK (update_label),
                           gtk_list_item_get_child (item), G_CONNECT_SWAPPED);
  update_label (GTK_LABEL (gtk_list_item_get_child (item)), gtk_list_item_get_item (item));
}

static void
unbind_cb (GtkListItemFactory *factory, GtkListItem *item)
{
  if (gtk_list_item_get_item (item) != NULL)
    g_signal_handlers_disconnect_by_func (gtk_list_item_get_item (item), update_label,
                                          gtk_list_item_get_child (item));
}

static void
append_column (GtkColumnView *view, SpwSortKey key)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  gpointer name = (gpointer) spw_sort_key_to_string (key);
  g_autoptr (GtkColumnViewColumn) column = NULL;

  g_signal_connect (factory, "setup", G_CALLBACK (setup_cb), name);
  g_signal_connect (factory, "bind", G_CALLBACK (bind_cb), NULL);
  g_signal_connect (factory, "unbind", G_CALLBACK (unbind_cb), NULL);
  column = gtk_column_view_column_new (spw_sort_key_get_title (key), factory);
  g_object_set_data (G_OBJECT (column), KEY_KEY, name);
  gtk_column_view_append_column (view, column);
}

/* @keys is a set of SPW_COLUMN_BIT. A hidden column would still cost a widget in every row, so they
 * are made anew. @view must be unsorted. */
void
spw_list_columns_set (GtkColumnView *view, guint keys)
{
  GListModel *columns = gtk_column_view_get_columns (view);

  while (g_list_model_get_n_items (columns) > 1)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, 1);

      gtk_column_view_remove_column (view, column);
    }

  for (guint i = 0; i < G_N_ELEMENTS (order); i++)
    if (keys & SPW_COLUMN_BIT (order[i]))
      append_column (view, order[i]);

  spw_compat_add_sorters (view);
  spw_compat_align_titles (view);
}

/* NULL if it is not shown. The view keeps the reference. */
GtkColumnViewColumn *
spw_list_columns_find (GtkColumnView *view, SpwSortKey key)
{
  GListModel *columns = gtk_column_view_get_columns (view);

  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);

      if (spw_list_columns_get_key (column) == key)
        return column;
    }

  return NULL;
}

/* The position of the row at a point of @view, or GTK_INVALID_LIST_POSITION. */
guint
spw_list_columns_pick (GtkColumnView *view, double x, double y)
{
  for (GtkWidget *widget = gtk_widget_pick (GTK_WIDGET (view), x, y, GTK_PICK_DEFAULT);
       widget != NULL && !GTK_IS_LIST_VIEW (widget); widget = gtk_widget_get_parent (widget))
    {
      GtkWidget *last_cell = gtk_widget_get_last_child (widget);
      GtkWidget *label = last_cell != NULL ? gtk_widget_get_first_child (last_cell) : NULL;

      if (label != NULL && g_object_get_data (G_OBJECT (label), ITEM_KEY) != NULL)
        return gtk_list_item_get_position (g_object_get_data (G_OBJECT (label), ITEM_KEY));
    }

  return GTK_INVALID_LIST_POSITION;
}

/* The columns that the user has chosen, less those that @devices have no figures for or that a
 * narrow list has no room for. */
guint
spw_list_columns_choose (GSettings *settings, const GPtrArray *devices, gboolean is_narrow)
{
  g_auto (GStrv) names = g_settings_get_strv (settings, "columns");
  guint keys = 0, useful = ~(SPW_COLUMN_BIT (SPW_SORT_GTT) | SPW_COLUMN_BIT (SPW_SORT_SPILLED) |
                             SPW_COLUMN_BIT (SPW_SORT_GPU));
  guint always = devices->len > 1 ? SPW_COLUMN_BIT (SPW_SORT_GPU) : 0;

  for (guint i = 0; names[i] != NULL; i++)
    keys |= SPW_COLUMN_BIT (spw_sort_key_from_string (names[i]));

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *sample = spw_device_get_sample (devices->pdata[i]);

      always |= SPW_COLUMN_BIT (is_narrow && devices->len == 1 &&
                                        spw_device_sample_works_from_gtt (sample)
                                    ? SPW_SORT_GTT
                                    : SPW_SORT_VRAM);
      if (!sample->integrated && spw_is_known (sample->spilled))
        useful |= SPW_COLUMN_BIT (SPW_SORT_SPILLED);
      for (guint j = 0; j < sample->processes->len; j++)
        if (spw_is_known (((SpwProcessSample *) sample->processes->pdata[j])->gtt))
          useful |= SPW_COLUMN_BIT (SPW_SORT_GTT);
    }

  return always | (is_narrow ? 0 : keys & useful);
}

static void
column_toggled_cb (GSimpleAction *action, GVariant *state, gpointer settings)
{
  g_simple_action_set_state (action, state);
  spw_settings_set_listed (settings, "columns", g_action_get_name (G_ACTION (action)),
                           g_variant_get_boolean (state));
}

/* Fills the menus to sort and to choose by, and gives @widget their actions under "processes". */
void
spw_list_columns_add_actions (GtkWidget *widget,
                              GSettings *settings,
                              GMenu *sort_menu,
                              GMenu *column_menu)
{
  static const char *const stored[] = { "sort-key", "sort-reversed", "only-mine", "all-gpus",
                                        "group-apps" };
  g_autoptr (GSimpleActionGroup) group = g_simple_action_group_new ();

  for (guint i = 0; i < G_N_ELEMENTS (stored); i++)
    {
      g_autoptr (GAction) action = g_settings_create_action (settings, stored[i]);

      g_action_map_add_action (G_ACTION_MAP (group), action);
    }

  g_menu_append (sort_menu, spw_sort_key_get_title (SPW_SORT_NAME), "processes.sort-key::name");
  for (guint i = 0; i < G_N_ELEMENTS (order); i++)
    {
      const char *name = spw_sort_key_to_string (order[i]);
      g_autofree char *sort = g_strconcat ("processes.sort-key::", name, NULL);
      g_autofree char *toggle = g_strconcat ("processes.", name, NULL);
      g_autoptr (GSimpleAction) action = g_simple_action_new_stateful (
          name, NULL, g_variant_new_boolean (spw_settings_is_listed (settings, "columns", name)));

      g_menu_append (sort_menu, spw_sort_key_get_title (order[i]), sort);
      if (order[i] == SPW_SORT_GPU || order[i] == SPW_SORT_VRAM)
        continue;

      g_signal_connect_object (action, "change-state", G_CALLBACK (column_toggled_cb), settings,
                               G_CONNECT_DEFAULT);
      g_action_map_add_action (G_ACTION_MAP (group), G_ACTION (action));
      g_menu_append (column_menu, spw_sort_key_get_title (order[i]), toggle);
    }

  gtk_widget_insert_action_group (widget, "processes", G_ACTION_GROUP (group));
}
