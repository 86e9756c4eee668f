/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A small window with each GPU's headline, bar, culprit and remedy, to keep beside one's work. */

#pragma once

#include <adwaita.h>

#include "app/spw-machine.h"

#define SPW_TYPE_COMPACT_WINDOW (spw_compact_window_get_type ())
G_DECLARE_FINAL_TYPE (SpwCompactWindow,
                      spw_compact_window,
                      SPW,
                      COMPACT_WINDOW,
                      AdwApplicationWindow)

GtkWindow *spw_compact_window_new (GtkApplication *application, SpwMachine *machine);
