/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows one machine. */

#pragma once

#include "app/spw-machine.h"
#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_WINDOW (spw_window_get_type ())
G_DECLARE_FINAL_TYPE (SpwWindow, spw_window, SPW, WINDOW, AdwApplicationWindow)

SpwWindow *spw_window_new (GtkApplication *application, SpwMachine *machine, GSettings *settings);
void spw_window_select_gpu (SpwWindow *self, const char *id_or_index);
void spw_window_show_history (SpwWindow *self, const char *id_or_index);
