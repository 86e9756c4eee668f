/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/compact/spw-machines-window.h"

#include "app/compact/spw-machine-row.h"
#include "app/widgets/spw-widgets.h"

struct _SpwMachinesWindow
{
  AdwApplicationWindow parent_instance;

  GtkListBox *rows;
};

static guint chosen_signal;

G_DEFINE_FINAL_TYPE (SpwMachinesWindow, spw_machines_window, ADW_TYPE_APPLICATION_WINDOW)

/* Nullable. */
static GtkWidget *
find_row (SpwMachinesWindow *self, SpwMonitor *monitor)
{
  GtkListBoxRow *row;

  for (int i = 0; (row = gtk_list_box_get_row_at_index (self->rows, i)) != NULL; i++)
    if (spw_machine_row_get_monitor (SPW_MACHINE_ROW (row)) == monitor)
      return GTK_WIDGET (row);

  return NULL;
}

/* Adds the rows that are missing. The others stay, and keep the focus. */
static void
add_rows (SpwMachinesWindow *self, SpwWatchlist *watchlist)
{
  SpwMonitor *monitor;

  for (int i = 0; (monitor = spw_watchlist_get (watchlist, i)) != NULL; i++)
    if (find_row (self, monitor) == NULL)
      gtk_list_box_insert (self->rows, spw_machine_row_new (monitor), i);
}

static void
updated_cb (SpwMachinesWindow *self, SpwMonitor *sampled, SpwWatchlist *watchlist)
{
  if (sampled == NULL)
    add_rows (self, watchlist);
}

static void
removed_cb (SpwMachinesWindow *self, SpwMonitor *monitor)
{
  gtk_list_box_remove (self->rows, find_row (self, monitor));
}

static void
row_activated_cb (SpwMachinesWindow *self, SpwMachineRow *row)
{
  g_signal_emit (self, chosen_signal, 0, spw_machine_row_get_monitor (row));
}

static void
spw_machines_window_class_init (SpwMachinesWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  chosen_signal = g_signal_new ("chosen", SPW_TYPE_MACHINES_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 1, SPW_TYPE_MONITOR);

  spw_widget_class_set_template (widget_class, "spw-machines-window");
  gtk_widget_class_bind_template_child (widget_class, SpwMachinesWindow, rows);
  gtk_widget_class_bind_template_callback (widget_class, row_activated_cb);
}

static void
spw_machines_window_init (SpwMachinesWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  spw_window_follow_contrast (GTK_WINDOW (self));
}

GtkWindow *
spw_machines_window_new (GtkApplication *application, SpwWatchlist *watchlist)
{
  SpwMachinesWindow *self =
      g_object_new (SPW_TYPE_MACHINES_WINDOW, "application", application, NULL);

  g_signal_connect_object (watchlist, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (watchlist, "removed", G_CALLBACK (removed_cb), self, G_CONNECT_SWAPPED);
  add_rows (self, watchlist);
  gtk_window_set_focus (GTK_WINDOW (self),
                        GTK_WIDGET (gtk_list_box_get_row_at_index (self->rows, 0)));

  return GTK_WINDOW (self);
}
