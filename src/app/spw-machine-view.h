/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One machine in the app, with the window that it has now and then. It emits ::closed when its
 * window closes and the watching is to end with that. */

#pragma once

#include <gtk/gtk.h>

#include "app/spw-machine.h"

#define SPW_TYPE_MACHINE_VIEW (spw_machine_view_get_type ())
G_DECLARE_FINAL_TYPE (SpwMachineView, spw_machine_view, SPW, MACHINE_VIEW, GObject)

/* Returns: (transfer full) */
SpwMachineView *
spw_machine_view_new (GtkApplication *application, SpwMachine *machine, GSettings *settings);

/* Returns: (transfer none) */
SpwMachine *spw_machine_view_get_machine (SpwMachineView *self);

void spw_machine_view_present (SpwMachineView *self, const char *gpu);
void spw_machine_view_act (SpwMachineView *self, const char *name, GVariant *target);
gboolean spw_machine_view_is_watched_host (SpwMachineView *self);
gboolean spw_machine_view_outlives_window (SpwMachineView *self);
void spw_machine_view_toggle_window (SpwMachineView *self);
void spw_machine_view_stay_in_background (SpwMachineView *self);
