/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The keyboard shortcuts, and the window that lists them. */

#pragma once

#include <gtk/gtk.h>

void spw_shortcuts_install (GtkApplication *application);
void spw_shortcuts_show (GtkWindow *parent);
