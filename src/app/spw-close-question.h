/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The question at the first close: whether to go on watching without the window. */

#pragma once

#include <gtk/gtk.h>

void spw_ask_before_closing (GtkWindow *window, GSettings *settings);
