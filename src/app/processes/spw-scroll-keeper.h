/* SPDX-License-Identifier: GPL-3.0-or-later */

/* GTK's lists scroll after a row that moves. In one that is sorted anew each second, the view
 * should stay where the user put it. */

#pragma once

#include <gtk/gtk.h>

void spw_scroll_keeper_hold (GtkScrollable *list);
