/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/now/spw-now-page.h"

#include "app/now/spw-graph-row.h"
#include "app/now/spw-guard-row.h"
#include "app/now/spw-memory-card.h"
#include "app/now/spw-situation.h"

/* The grid's columns are of one width. */
#define FIGURES_COLUMNS 3
#define GRAPHS_COLUMNS 2

struct _SpwNowPage
{
  SpwDeviceBin parent_instance;

  SpwGuardRow *guard;
  SpwProcessList *processes;
  GtkWidget *graphs;
  GtkWidget *time_axis;
};

G_DEFINE_FINAL_TYPE (SpwNowPage, spw_now_page, SPW_TYPE_DEVICE_BIN)

/* The graphs stand beside the rest where there is room, and else below it. */
static void
spw_now_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwNowPage *self = SPW_NOW_PAGE (bin);
  gboolean is_wide = spw_device_bin_is_wide (self);
  GtkLayoutManager *grid = gtk_widget_get_layout_manager (gtk_widget_get_parent (self->graphs));
  GtkGridLayoutChild *place =
      GTK_GRID_LAYOUT_CHILD (gtk_layout_manager_get_layout_child (grid, self->graphs));

  gtk_grid_layout_child_set_column (place, is_wide ? FIGURES_COLUMNS : 0);
  gtk_grid_layout_child_set_row (place, is_wide ? 0 : 1);
  gtk_grid_layout_child_set_column_span (place, is_wide ? GRAPHS_COLUMNS : FIGURES_COLUMNS);
}

static void
spw_now_page_class_init (SpwNowPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_now_page_refresh;

  g_type_ensure (SPW_TYPE_GRAPH_ROW);
  g_type_ensure (SPW_TYPE_GUARD_ROW);
  g_type_ensure (SPW_TYPE_MEMORY_CARD);
  g_type_ensure (SPW_TYPE_PROCESS_LIST);
  g_type_ensure (SPW_TYPE_SITUATION);
  spw_widget_class_set_template (widget_class, "spw-now-page");
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, guard);
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, processes);
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, graphs);
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, time_axis);
}

static void
spw_now_page_init (SpwNowPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_set_direction (self->time_axis, GTK_TEXT_DIR_LTR);
}

/* Call it once. @all_devices is the list of SpwDevice that the "device" is picked from. */
void
spw_now_page_set_up (SpwNowPage *self,
                     SpwMachine *machine,
                     GListModel *all_devices,
                     GSettings *settings)
{
  spw_guard_row_set_up (self->guard, machine, settings);
  spw_process_list_set_up (self->processes, machine, all_devices, settings);
}

SpwProcessList *
spw_now_page_get_processes (SpwNowPage *self)
{
  return self->processes;
}
