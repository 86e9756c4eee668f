/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The compact window while several machines are watched. It has a row for each, and emits
 * ::chosen (SpwMonitor *) when one is activated. */

#pragma once

#include <adwaita.h>

#include "watcher/spw-watchlist.h"

#define SPW_TYPE_MACHINES_WINDOW (spw_machines_window_get_type ())
G_DECLARE_FINAL_TYPE (SpwMachinesWindow,
                      spw_machines_window,
                      SPW,
                      MACHINES_WINDOW,
                      AdwApplicationWindow)

GtkWindow *spw_machines_window_new (GtkApplication *application, SpwWatchlist *watchlist);
