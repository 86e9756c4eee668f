/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Asks where to, and saves a GPU's history as CSV, as fine as it is stored. */

#pragma once

#include <gtk/gtk.h>

#include "app/spw-machine.h"

void spw_export_history (GtkWindow *window, SpwMachine *machine, const SpwHistoryRange *shown);
