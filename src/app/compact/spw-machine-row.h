/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One machine in the list of machines: its name, its room, a bar for each GPU, and who fills the
 * fullest. */

#pragma once

#include <gtk/gtk.h>

#include "client/spw-monitor.h"

#define SPW_TYPE_MACHINE_ROW (spw_machine_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwMachineRow, spw_machine_row, SPW, MACHINE_ROW, GtkListBoxRow)

GtkWidget *spw_machine_row_new (SpwMonitor *monitor);

/* Returns: (transfer none) */
SpwMonitor *spw_machine_row_get_monitor (SpwMachineRow *self);
