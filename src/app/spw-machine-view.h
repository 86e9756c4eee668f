/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One machine in the app, with the window that it has now and then. It emits ::closed when its
 * window closes and the watching is to end with that. ::compacting comes before it shows its
 * compact window, and a handler that has shown the list of machines instead returns TRUE. */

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
void spw_machine_view_present_history (SpwMachineView *self, const char *gpu);
void spw_machine_view_expand (SpwMachineView *self);
gboolean spw_machine_view_is_compact (SpwMachineView *self);
gboolean spw_machine_view_has_window (SpwMachineView *self);
void spw_machine_view_set_in_list (SpwMachineView *self, gboolean is_in_list);
gboolean spw_machine_view_ask_before_closing (SpwMachineView *self, GtkWindow *window);
void spw_machine_view_hide (SpwMachineView *self);
void spw_machine_view_act (SpwMachineView *self, const char *name, GVariant *target);
gboolean spw_machine_view_is_watched_host (SpwMachineView *self);
gboolean spw_machine_view_outlives_window (SpwMachineView *self);
void spw_machine_view_toggle_window (SpwMachineView *self);
void spw_machine_view_stay_in_background (SpwMachineView *self);
