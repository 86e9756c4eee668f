/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/now/spw-now-page.h"

#include "app/now/spw-graph-card.h"
#include "app/now/spw-memory-card.h"
#include "app/processes/spw-process-list.h"

#define GRAPHS_WIDTH_PX 350

struct _SpwNowPage
{
  SpwDeviceBin parent_instance;

  GtkWidget *top;
  GtkWidget *graphs;
  SpwProcessList *processes;
};

G_DEFINE_FINAL_TYPE (SpwNowPage, spw_now_page, SPW_TYPE_DEVICE_BIN)

/* The graphs stand two by two beside the memory where there is room, and else below it. */
static void
spw_now_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwNowPage *self = SPW_NOW_PAGE (bin);
  gboolean is_wide = spw_device_bin_is_wide (self);

  spw_box_set_horizontal (self->top, is_wide);
  spw_box_set_horizontal (self->graphs, !is_wide && !spw_device_bin_is_narrow (self));
  gtk_widget_set_size_request (self->graphs, is_wide ? GRAPHS_WIDTH_PX : -1, -1);
}

static void
spw_now_page_class_init (SpwNowPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_now_page_refresh;

  g_type_ensure (SPW_TYPE_GRAPH_CARD);
  g_type_ensure (SPW_TYPE_MEMORY_CARD);
  g_type_ensure (SPW_TYPE_PROCESS_LIST);
  spw_widget_class_set_template (widget_class, "spw-now-page");
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, top);
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, graphs);
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, processes);
}

static void
spw_now_page_init (SpwNowPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

SpwProcessList *
spw_now_page_get_processes (SpwNowPage *self)
{
  return self->processes;
}
