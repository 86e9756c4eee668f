/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "ui/spw-process-list.h"

#include "core/spw-format.h"
#include "core/spw-order.h"
#include "model/spw-process.h"
#include "ui/spw-compat.h"
#include "ui/spw-process-cell.h"
#include "ui/spw-scroll-keeper.h"

struct _SpwProcessList
{
  SpwDeviceBin parent_instance;

  GtkStack *stack;
  GtkColumnView *view;
  GtkSortListModel *sorted;
  GtkCustomSorter *sorter;

  SpwDevice *listed; /* the device that keeps a list for this widget */
  SpwOrder order;
  gboolean is_syncing_titles;
};

enum
{
  PROP_SORT_KEY = 1,
  PROP_SORT_REVERSED,
  N_PROPS
};

static GParamSpec *props[N_PROPS];

G_DEFINE_FINAL_TYPE (SpwProcessList, spw_process_list, SPW_TYPE_DEVICE_BIN)

/* Blank, unlike other figures, when there is nothing to tell: spill should catch the eye. */
static char *
format_spilled (GtkListItem *item, gint64 bytes)
{
  return bytes >= SPW_MIB ? spw_format_size (bytes) : NULL;
}

static char *
format_change (GtkListItem *item, double bytes)
{
  return spw_format_change (bytes);
}

static int
compare_processes (gconstpointer a, gconstpointer b, gpointer user_data)
{
  SpwProcessList *self = user_data;
  const SpwDeviceSample *device = spw_device_get_sample (self->listed);
  const SpwRow first = { device, spw_process_get_sample ((SpwProcess *) a),
                         spw_process_get_change ((SpwProcess *) a) };
  const SpwRow second = { device, spw_process_get_sample ((SpwProcess *) b),
                          spw_process_get_change ((SpwProcess *) b) };

  return spw_order_compare (&self->order, &first, &second);
}

/* A column's id in the template is the name of its sort key. */
static GtkColumnViewColumn *
get_column (SpwProcessList *self, SpwSortKey key)
{
  return (GtkColumnViewColumn *) gtk_widget_get_template_child (
      GTK_WIDGET (self), SPW_TYPE_PROCESS_LIST, spw_sort_key_to_string (key));
}

static void
show_order_in_titles (SpwProcessList *self)
{
  self->is_syncing_titles = TRUE;
  gtk_column_view_sort_by_column (self->view, NULL, GTK_SORT_ASCENDING);
  gtk_column_view_sort_by_column (self->view, get_column (self, self->order.key),
                                  self->order.reversed ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
  self->is_syncing_titles = FALSE;
}

static void
set_order (SpwProcessList *self, SpwOrder order)
{
  SpwOrder before = self->order;

  if (order.key == before.key && order.reversed == before.reversed)
    return;

  self->order = order;
  spw_scroll_keeper_hold (GTK_SCROLLABLE (self->view));
  gtk_sorter_changed (GTK_SORTER (self->sorter), GTK_SORTER_CHANGE_DIFFERENT);

  if (order.key != before.key)
    g_object_notify_by_pspec (G_OBJECT (self), props[PROP_SORT_KEY]);
  if (order.reversed != before.reversed)
    g_object_notify_by_pspec (G_OBJECT (self), props[PROP_SORT_REVERSED]);
}

static void
title_clicked_cb (SpwProcessList *self, GtkSorterChange change, GtkSorter *view_sorter)
{
  GtkSortType direction;
  GtkColumnViewColumn *column = spw_compat_get_sort_column (view_sorter, &direction);

  for (SpwSortKey key = 0; key < SPW_N_SORT_KEYS && column != NULL && !self->is_syncing_titles;
       key++)
    if (get_column (self, key) == column)
      set_order (self, (SpwOrder){ key, direction == GTK_SORT_DESCENDING });
}

static void
set_listed (SpwProcessList *self, SpwDevice *device)
{
  if (self->listed == device)
    return;

  gtk_sort_list_model_set_model (self->sorted, NULL);
  if (self->listed != NULL)
    spw_device_set_lists_processes (self->listed, FALSE);

  g_set_object (&self->listed, device);
  if (device == NULL)
    return;

  spw_device_set_lists_processes (device, TRUE);
  gtk_sort_list_model_set_model (self->sorted, spw_device_get_processes (device));
}

static void
show_columns (SpwProcessList *self, const SpwDeviceSample *sample)
{
  gboolean is_wide = !spw_device_bin_is_narrow (self);
  gboolean has_gtt = FALSE;

  for (guint i = 0; i < sample->processes->len; i++)
    has_gtt |= spw_is_known (((SpwProcessSample *) sample->processes->pdata[i])->gtt);

  gtk_column_view_column_set_visible (get_column (self, SPW_SORT_VRAM),
                                      is_wide || !spw_device_sample_works_from_gtt (sample));
  gtk_column_view_column_set_visible (get_column (self, SPW_SORT_GTT),
                                      is_wide ? has_gtt
                                              : spw_device_sample_works_from_gtt (sample));
  gtk_column_view_column_set_visible (get_column (self, SPW_SORT_SPILLED),
                                      is_wide && !sample->integrated &&
                                          spw_is_known (sample->spilled));
  gtk_column_view_column_set_visible (get_column (self, SPW_SORT_BUSY), is_wide);
  gtk_column_view_column_set_visible (get_column (self, SPW_SORT_CHANGE), is_wide);
}

static void
spw_process_list_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwProcessList *self = SPW_PROCESS_LIST (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);

  if (self->listed == device)
    spw_scroll_keeper_hold (GTK_SCROLLABLE (self->view));
  set_listed (self, device);
  show_columns (self, sample);
  gtk_stack_set_visible_child_name (self->stack, sample->processes->len > 0 ? "list" : "empty");

  /* A sorted model does not watch its items. */
  gtk_sorter_changed (GTK_SORTER (self->sorter), GTK_SORTER_CHANGE_DIFFERENT);
}

static void
spw_process_list_unmap (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (spw_process_list_parent_class)->unmap (widget);

  set_listed (SPW_PROCESS_LIST (widget), NULL);
}

static void
spw_process_list_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpwProcessList *self = SPW_PROCESS_LIST (object);
  SpwOrder order = self->order;

  if (id == PROP_SORT_KEY)
    order.key = spw_sort_key_from_string (g_value_get_string (value));
  else
    order.reversed = g_value_get_boolean (value);

  set_order (self, order);
  show_order_in_titles (self);
}

static void
spw_process_list_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpwProcessList *self = SPW_PROCESS_LIST (object);

  if (id == PROP_SORT_KEY)
    g_value_set_static_string (value, spw_sort_key_to_string (self->order.key));
  else
    g_value_set_boolean (value, self->order.reversed);
}

static void
spw_process_list_class_init (SpwProcessListClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = spw_process_list_set_property;
  object_class->get_property = spw_process_list_get_property;
  widget_class->unmap = spw_process_list_unmap;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_process_list_refresh;

  props[PROP_SORT_KEY] = g_param_spec_string ("sort-key", NULL, NULL, "vram", SPW_READWRITE);
  props[PROP_SORT_REVERSED] =
      g_param_spec_boolean ("sort-reversed", NULL, NULL, FALSE, SPW_READWRITE);
  g_object_class_install_properties (object_class, N_PROPS, props);
  gtk_widget_class_install_property_action (widget_class, "processes.sort-key", "sort-key");
  gtk_widget_class_install_property_action (widget_class, "processes.sort-reversed",
                                            "sort-reversed");

  g_type_ensure (SPW_TYPE_PROCESS_CELL);
  g_type_ensure (SPW_TYPE_PROCESS);
  spw_widget_class_set_template (widget_class, "spw-process-list");
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, stack);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, view);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, sorted);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessList, sorter);
  gtk_widget_class_bind_template_callback (widget_class, format_change);
  gtk_widget_class_bind_template_callback (widget_class, format_spilled);
  for (SpwSortKey key = 0; key < SPW_N_SORT_KEYS; key++)
    gtk_widget_class_bind_template_child_full (widget_class, spw_sort_key_to_string (key), FALSE,
                                               0);
}

static void
spw_process_list_init (SpwProcessList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  gtk_custom_sorter_set_sort_func (self->sorter, compare_processes, self, NULL);
  spw_compat_add_sorters (self->view);
  spw_compat_align_titles (self->view);
  show_order_in_titles (self);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (title_clicked_cb), self, G_CONNECT_SWAPPED);
}
