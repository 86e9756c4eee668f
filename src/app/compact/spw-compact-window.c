/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/compact/spw-compact-window.h"

#include <glib/gi18n.h>

#include "app/compact/spw-compact-row.h"

struct _SpwCompactWindow
{
  AdwApplicationWindow parent_instance;

  GtkLabel *status;
  GtkBox *rows;
};

G_DEFINE_FINAL_TYPE (SpwCompactWindow, spw_compact_window, ADW_TYPE_APPLICATION_WINDOW)

/* The status comes first in the box, and the rows follow it. */
static void
updated_cb (SpwCompactWindow *self, SpwMachine *machine)
{
  GListModel *devices = spw_machine_get_devices (machine);
  GtkWidget *last = GTK_WIDGET (self->status);

  for (guint i = 0; i < g_list_model_get_n_items (devices); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, i);

      if (gtk_widget_get_next_sibling (last) == NULL)
        gtk_box_append (self->rows, spw_compact_row_new (spw_machine_get_monitor (machine)));
      last = gtk_widget_get_next_sibling (last);
      g_object_set (last, "device", device, NULL);
    }

  while (gtk_widget_get_next_sibling (last) != NULL)
    gtk_box_remove (self->rows, gtk_widget_get_next_sibling (last));

  gtk_label_set_label (self->status,
                       spw_snapshot_get_loss (spw_machine_get_snapshot (machine)) != NULL
                           ? _ ("Not Connected")
                           : _ ("No GPU Found"));
  gtk_widget_set_visible (GTK_WIDGET (self->status), g_list_model_get_n_items (devices) == 0);
}

static void
spw_compact_window_class_init (SpwCompactWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-compact-window");
  gtk_widget_class_bind_template_child (widget_class, SpwCompactWindow, status);
  gtk_widget_class_bind_template_child (widget_class, SpwCompactWindow, rows);
}

static void
spw_compact_window_init (SpwCompactWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  spw_window_follow_contrast (GTK_WINDOW (self));
}

GtkWindow *
spw_compact_window_new (GtkApplication *application, SpwMachine *machine)
{
  g_autofree char *title = g_strjoin (
      " – ", _ ("Spillway"), spw_source_get_title (spw_machine_get_source (machine)), NULL);
  SpwCompactWindow *self =
      g_object_new (SPW_TYPE_COMPACT_WINDOW, "application", application, "title", title, NULL);

  g_signal_connect_object (machine, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);
  if (spw_machine_get_snapshot (machine) != NULL)
    updated_cb (self, machine);

  return GTK_WINDOW (self);
}
