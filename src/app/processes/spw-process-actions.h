/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What can be done with the selected row of a list of SpwProcess: the "process" actions, their keys
 * and their context menu. */

#pragma once

#include <gtk/gtk.h>

#include "app/spw-machine.h"

void spw_process_actions_install (GtkWidget *owner, GtkColumnView *view, SpwMachine *machine);
