/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/details/spw-topology-grid.h"

#include "snapshot/wording/spw-phrases.h"

/* More would be thousands of labels, and too many to read. */
#define MAX_GPUS 32

struct _SpwTopologyGrid
{
  SpwDeviceBin parent_instance;

  GtkGrid *grid;
  GtkLabel *legend;

  guint size;
};

G_DEFINE_FINAL_TYPE (SpwTopologyGrid, spw_topology_grid, SPW_TYPE_DEVICE_BIN)

static void
take_cell (SpwTopologyGrid *self, guint column, guint row, char *text, const char *css_class)
{
  g_autofree char *owned = text;
  GtkWidget *label = gtk_grid_get_child_at (self->grid, column, row);

  if (label == NULL)
    {
      label = gtk_label_new (NULL);
      gtk_grid_attach (self->grid, label, column, row, 1, 1);
    }

  gtk_label_set_label (GTK_LABEL (label), owned);
  spw_widget_set_variant (label, css_class);
}

static void
spw_topology_grid_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwTopologyGrid *self = SPW_TOPOLOGY_GRID (bin);
  const GPtrArray *all = spw_device_get_snapshot (device)->devices;
  guint size = MIN (all->len, MAX_GPUS);
  g_autofree char *cut = spw_describe_cut (all->len, MAX_GPUS);
  g_autofree char *legend = g_strjoin ("\n", spw_describe_link_legend (), cut, NULL);

  gtk_label_set_label (self->legend, legend);
  for (; self->size > size; self->size--)
    {
      gtk_grid_remove_row (self->grid, self->size);
      gtk_grid_remove_column (self->grid, self->size);
    }
  self->size = size;

  for (guint i = 0; i < size; i++)
    {
      gboolean is_shown = i == spw_device_get_index (device);

      take_cell (self, i + 1, 0, g_strdup_printf ("%u", i), "heading");
      take_cell (self, 0, i + 1, g_strdup_printf ("%u", i), "heading");
      for (guint j = 0; j < size; j++)
        take_cell (self, j + 1, i + 1, spw_describe_link (all->pdata[i], all->pdata[j]),
                   is_shown ? "accent" : "secondary");
    }
}

static void
spw_topology_grid_class_init (SpwTopologyGridClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_topology_grid_refresh;

  spw_widget_class_set_template (widget_class, "spw-topology-grid");
  gtk_widget_class_bind_template_child (widget_class, SpwTopologyGrid, grid);
  gtk_widget_class_bind_template_child (widget_class, SpwTopologyGrid, legend);
}

static void
spw_topology_grid_init (SpwTopologyGrid *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
