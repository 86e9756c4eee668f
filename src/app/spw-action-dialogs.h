/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ends, pauses or resumes a process, or unloads a model for a window: asks, acts, and tells how it
 * came out. Toasts go through the window's "win.tell" action. */

#pragma once

#include <gtk/gtk.h>

#include "app/spw-machine.h"

void spw_ask_to_end (GtkWindow *window,
                     SpwMachine *machine,
                     SpwSnapshot *snapshot,
                     const SpwProcessSample *app);
void spw_signal_for_window (GtkWindow *window,
                            SpwMachine *machine,
                            SpwActionKind kind,
                            const SpwProcessSample *app);
void spw_unload_for_window (GtkWindow *window,
                            SpwMachine *machine,
                            const char *server,
                            const char *model);
void spw_offer_unload (GtkWidget *button, const SpwModelSample *model);
void spw_offer_remedy (GtkWidget *button, const SpwOffer *offer);
