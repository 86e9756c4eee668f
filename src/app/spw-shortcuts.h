/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The keyboard shortcuts, which spw-shortcuts.ui lists. */

#pragma once

#include <gtk/gtk.h>

void spw_shortcuts_install (GtkApplication *application);
