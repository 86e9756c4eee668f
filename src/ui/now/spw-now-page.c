/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "ui/now/spw-now-page.h"

#include "ui/now/spw-graph-card.h"
#include "ui/now/spw-memory-card.h"
#include "ui/now/spw-model-list.h"
#include "ui/processes/spw-process-list.h"

struct _SpwNowPage
{
  SpwDeviceBin parent_instance;

  SpwModelList *models;
  GtkOrientable *graphs;
  SpwProcessList *processes;
};

G_DEFINE_FINAL_TYPE (SpwNowPage, spw_now_page, SPW_TYPE_DEVICE_BIN)

static void
spw_now_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  spw_model_list_show (SPW_NOW_PAGE (bin)->models, spw_device_get_snapshot (device));
  gtk_orientable_set_orientation (SPW_NOW_PAGE (bin)->graphs, spw_device_bin_is_narrow (bin)
                                                                  ? GTK_ORIENTATION_VERTICAL
                                                                  : GTK_ORIENTATION_HORIZONTAL);
}

static void
spw_now_page_class_init (SpwNowPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_now_page_refresh;

  g_type_ensure (SPW_TYPE_GRAPH_CARD);
  g_type_ensure (SPW_TYPE_MEMORY_CARD);
  g_type_ensure (SPW_TYPE_MODEL_LIST);
  g_type_ensure (SPW_TYPE_PROCESS_LIST);
  spw_widget_class_set_template (widget_class, "spw-now-page");
  gtk_widget_class_bind_template_child (widget_class, SpwNowPage, models);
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
