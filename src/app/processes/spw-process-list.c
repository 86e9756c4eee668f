/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/processes/spw-process-list.h"

#include <glib/gi18n.h>

#include "app/processes/spw-list-columns.h"
#include "app/processes/spw-process-actions.h"
#include "app/processes/spw-process-cell.h"
#include "app/processes/spw-scroll-keeper.h"
#include "app/widgets/spw-compat.h"
#include "client/objects/spw-process-rows.h"
#include "client/objects/spw-process.h"

/* GTK makes widgets for 200 rows, seen or not, and each sample would pay for all of them. So the
 * list is only this long until it is scrolled to its end. */
#define FIRST_ROWS 24

/* Room for a name and the default columns, in widths of the font's digits. */
#define MIN_WIDTH_DIGITS 54

struct _SpwProcessList
{
  SpwDeviceBin parent_instance;

  GtkStack *stack;
  GtkColumnView *view;
  GtkSingleSelection *selection;
  GtkCustomSorter *sorter;
  GListStore *store;
  GtkToggleButton *search_button;
  GtkMenuButton *options_button;
  GtkEditable *search;
  GtkLabel *empty_label;
  GtkEventControllerMotion *pointer;
  GMenu *sort_menu;
  GMenu *column_menu;

  GSettings *settings;
  GListModel *all_devices;
  SpwOrder order; /* as the titles show it */
  guint columns;
  guint max_rows;
  guint grow_id;
  guint adapt_id;
  gboolean is_syncing_titles;
  gboolean is_updating; /* so the focus moves only because its row has gone */
};

G_DEFINE_FINAL_TYPE (SpwProcessList, spw_process_list, SPW_TYPE_DEVICE_BIN)

static int
compare_ranks (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return (int) spw_process_get_rank ((SpwProcess *) a) -
         (int) spw_process_get_rank ((SpwProcess *) b);
}

/* Only when rows change, since it also undoes any scrolling by keys in the same frame. */
static void
hold_position (SpwProcessList *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    spw_scroll_keeper_hold (GTK_SCROLLABLE (self->view));
}

static void
sort_again (gpointer user_data)
{
  SpwProcessList *self = user_data;

  hold_position (self);
  gtk_sorter_changed (GTK_SORTER (self->sorter), GTK_SORTER_CHANGE_DIFFERENT);
}

static void
show_titles (SpwProcessList *self, guint columns, SpwOrder order)
{
  if (columns == self->columns && order.key == self->order.key &&
      order.reversed == self->order.reversed)
    return;

  self->is_syncing_titles = TRUE;
  gtk_column_view_sort_by_column (self->view, NULL, GTK_SORT_ASCENDING);
  if (columns != self->columns)
    spw_list_columns_set (self->view, columns);
  gtk_column_view_sort_by_column (self->view, spw_list_columns_find (self->view, order.key),
                                  order.reversed ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
  self->is_syncing_titles = FALSE;
  self->columns = columns;
  self->order = order;
}

static void
title_clicked_cb (SpwProcessList *self, GtkSorterChange change, GtkSorter *view_sorter)
{
  GtkSortType direction;
  GtkColumnViewColumn *column = spw_compat_get_sort_column (view_sorter, &direction);

  if (column == NULL || self->is_syncing_titles)
    return;

  g_settings_set_string (self->settings, "sort-key",
                         spw_sort_key_to_string (spw_list_columns_get_key (column)));
  g_settings_set_boolean (self->settings, "sort-reversed", direction == GTK_SORT_DESCENDING);
}

static GPtrArray *
list_devices (SpwProcessList *self)
{
  GPtrArray *devices = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; g_settings_get_boolean (self->settings, "all-gpus") &&
                    i < g_list_model_get_n_items (self->all_devices);
       i++)
    g_ptr_array_add (devices, g_list_model_get_item (self->all_devices, i));
  if (devices->len == 0)
    g_ptr_array_add (devices, g_object_ref (spw_device_bin_get_device (self)));

  return devices;
}

static const char *
explain_emptiness (const SpwRowQuery *query, GPtrArray *devices)
{
  if (spw_snapshot_find_problem (spw_device_get_snapshot (devices->pdata[0]),
                                 SPW_PROBLEM_SANDBOX) != NULL)
    return _ ("The sandbox hides the host’s processes");
  if (*query->search != '\0')
    return _ ("No process matches the search");
  if (query->only_mine)
    return _ ("No process of yours is listed");

  return devices->len > 1 ? _ ("No visible process is using a GPU")
                          : _ ("No visible process is using this GPU");
}

static gboolean
has_focus_in_view (SpwProcessList *self)
{
  GtkRoot *root = gtk_widget_get_root (GTK_WIDGET (self));
  GtkWidget *focus = root != NULL ? gtk_root_get_focus (root) : NULL;

  return focus != NULL && gtk_widget_is_ancestor (focus, GTK_WIDGET (self->view));
}

/* Hands the focus to the search. GTK would drop keys until the next frame, and then give it to
 * some other part of the page. */
static void
leave_empty_view (SpwProcessList *self)
{
  if (gtk_toggle_button_get_active (self->search_button))
    gtk_widget_grab_focus (GTK_WIDGET (self->search));
  else
    gtk_widget_grab_focus (GTK_WIDGET (self->search_button));
}

/* It goes by its own width, since it may share the window's. Until it has one, that must do. */
static gboolean
is_narrow (SpwProcessList *self)
{
  int width = gtk_widget_get_width (GTK_WIDGET (self));
  PangoFontMetrics *metrics =
      pango_context_get_metrics (gtk_widget_get_pango_context (GTK_WIDGET (self)), NULL, NULL);
  int digit_width = pango_font_metrics_get_approximate_digit_width (metrics);

  pango_font_metrics_unref (metrics);
  if (width == 0)
    return spw_device_bin_is_narrow (self);

  return width < PANGO_PIXELS (digit_width * MIN_WIDTH_DIGITS);
}

static void
update (SpwProcessList *self, gboolean holds_order)
{
  g_autoptr (GPtrArray) devices = list_devices (self);
  g_autofree char *key = g_settings_get_string (self->settings, "sort-key");
  SpwRowQuery query = {
    .order = { spw_sort_key_from_string (key),
               g_settings_get_boolean (self->settings, "sort-reversed") },
    .groups_apps = g_settings_get_boolean (self->settings, "group-apps"),
    .only_mine = g_settings_get_boolean (self->settings, "only-mine"),
    .search = gtk_editable_get_text (self->search),
    .max_rows = self->max_rows,
    .selected = gtk_single_selection_get_selected_item (self->selection),
  };
  gboolean had_focus = has_focus_in_view (self);
  gboolean is_empty;

  show_titles (self, spw_list_columns_choose (self->settings, devices, is_narrow (self)),
               query.order);
  self->is_updating = TRUE;
  spw_process_rows_update (self->store, devices, &query, holds_order, sort_again, self);
  self->is_updating = FALSE;

  is_empty = g_list_model_get_n_items (G_LIST_MODEL (self->store)) == 0;
  if (is_empty && had_focus)
    leave_empty_view (self);

  /* A screen reader can reach the label of a hidden page too. */
  gtk_label_set_label (self->empty_label, is_empty ? explain_emptiness (&query, devices) : "");
  gtk_stack_set_visible_child_name (self->stack, is_empty ? "empty" : "list");
}

/* A row must not slip away from under a click. */
static void
spw_process_list_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwProcessList *self = SPW_PROCESS_LIST (bin);

  if (self->settings != NULL)
    update (self, gtk_event_controller_motion_contains_pointer (self->pointer));
}

static void
query_changed_cb (SpwProcessList *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)) && spw_device_bin_get_device (self) != NULL)
    update (self, FALSE);
}

static void
grow_cb (gpointer user_data)
{
  SpwProcessList *self = user_data;

  self->grow_id = 0;
  self->max_rows *= 2;
  spw_device_bin_refresh (self);
}

static void
adapt_cb (gpointer user_data)
{
  SPW_PROCESS_LIST (user_data)->adapt_id = 0;
  spw_device_bin_refresh (user_data);
}

/* This comes while the list is being laid out, when its columns must not change. */
static void
resized_cb (SpwProcessList *self)
{
  if (self->adapt_id == 0 && self->settings != NULL)
    self->adapt_id = g_idle_add_once (adapt_cb, self);
}

/* This can come while the list is being laid out, when it must not change. */
static void
scrolled_cb (SpwProcessList *self, GtkAdjustment *adjustment)
{
  double page = gtk_adjustment_get_page_size (adjustment);

  if (self->grow_id == 0 && page > 0 &&
      g_list_model_get_n_items (G_LIST_MODEL (self->store)) >= self->max_rows &&
      gtk_adjustment_get_value (adjustment) + page * 1.25 >= gtk_adjustment_get_upper (adjustment))
    self->grow_id = g_idle_add_once (grow_cb, self);
}

static void
search_toggled_cb (SpwProcessList *self)
{
  if (gtk_toggle_button_get_active (self->search_button))
    gtk_widget_grab_focus (GTK_WIDGET (self->search));
  else
    gtk_editable_set_text (self->search, "");
}

static void
stop_search_cb (SpwProcessList *self)
{
  gtk_toggle_button_set_active (self->search_button, FALSE);
  gtk_widget_grab_focus (GTK_WIDGET (self->search_button));
}

/* A row that the keyboard has reached is the one that its keys are meant for. */
static void
focus_changed_cb (SpwProcessList *self, GParamSpec *pspec, GtkRoot *root)
{
  if (self->settings != NULL && has_focus_in_view (self) &&
      gtk_single_selection_get_selected_item (self->selection) == NULL && !self->is_updating)
    gtk_widget_activate_action (gtk_root_get_focus (root), "listitem.select", "(bb)", FALSE, FALSE);
}

/* The search's own signal comes after a pause, which a quick hand does not leave. */
static gboolean
leave_search_cb (GtkWidget *search, GVariant *arguments, gpointer user_data)
{
  SpwProcessList *self = user_data;

  query_changed_cb (self);
  gtk_single_selection_set_selected (self->selection, GTK_INVALID_LIST_POSITION);
  if (g_list_model_get_n_items (G_LIST_MODEL (self->store)) > 0)
    spw_compat_focus_first_row (self->view);
  return TRUE;
}

/* The list costs time on every sample, so it is empty unless somebody is looking. */
static void
spw_process_list_unmap (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (spw_process_list_parent_class)->unmap (widget);
  g_list_store_remove_all (SPW_PROCESS_LIST (widget)->store);
  SPW_PROCESS_LIST (widget)->max_rows = FIRST_ROWS;
}

static void
spw_process_list_dispose (GObject *object)
{
  SpwProcessList *self = SPW_PROCESS_LIST (object);

  g_clear_handle_id (&self->grow_id, g_source_remove);
  g_clear_handle_id (&self->adapt_id, g_source_remove);
  g_clear_object (&self->settings);
  g_clear_object (&self->all_devices);

  G_OBJECT_CLASS (spw_process_list_parent_class)->dispose (object);
}

static void
spw_process_list_class_init (SpwProcessListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_process_list_dispose;
  widget_class->unmap = spw_process_list_unmap;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_process_list_refresh;

  g_type_ensure (SPW_TYPE_PROCESS_CELL);
  g_type_ensure (SPW_TYPE_PROCESS);
  spw_widget_class_set_template (widget_class, "spw-process-list");
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, stack);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, view);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, selection);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, sorter);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, store);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, search_button);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, options_button);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, search);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, empty_label);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, pointer);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, sort_menu);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, column_menu);
  gtk_widget_class_bind_template_callback (widget_class, query_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, search_toggled_cb);
  gtk_widget_class_bind_template_callback (widget_class, stop_search_cb);
  gtk_widget_class_bind_template_callback (widget_class, scrolled_cb);
  gtk_widget_class_bind_template_callback (widget_class, resized_cb);
}

static void
spw_process_list_init (SpwProcessList *self)
{
  g_autoptr (GSimpleActionGroup) none = g_simple_action_group_new ();
  GtkEventController *keys = gtk_shortcut_controller_new ();

  /* Children look past an ancestor that had no actions when they were made, even once it has some.
   */
  gtk_widget_insert_action_group (GTK_WIDGET (self), "processes", G_ACTION_GROUP (none));
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Down, 0),
                        gtk_callback_action_new (leave_search_cb, self, NULL)));
  gtk_widget_add_controller (GTK_WIDGET (self->search), keys);
  spw_compat_keep_focus_after_submenu (self->options_button);
  self->max_rows = FIRST_ROWS;
  gtk_custom_sorter_set_sort_func (self->sorter, compare_ranks, NULL, NULL);
  g_signal_connect_object (self->store, "items-changed", G_CALLBACK (hold_position), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (title_clicked_cb), self, G_CONNECT_SWAPPED);
}

/* Call it once. @all_devices is the list of SpwDevice that the "device" is picked from. */
void
spw_process_list_set_up (SpwProcessList *self,
                         SpwMachine *machine,
                         GListModel *all_devices,
                         GSettings *settings)
{
  self->settings = g_object_ref (settings);
  self->all_devices = g_object_ref (all_devices);
  g_signal_connect_object (settings, "changed", G_CALLBACK (query_changed_cb), self,
                           G_CONNECT_SWAPPED);
  spw_list_columns_add_actions (GTK_WIDGET (self), settings, self->sort_menu, self->column_menu);
  spw_process_actions_install (GTK_WIDGET (self), self->view, machine);
  g_signal_connect_object (gtk_widget_get_root (GTK_WIDGET (self)), "notify::focus-widget",
                           G_CALLBACK (focus_changed_cb), self, G_CONNECT_SWAPPED);
}

void
spw_process_list_start_search (SpwProcessList *self)
{
  gtk_toggle_button_set_active (self->search_button, TRUE);
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
}
