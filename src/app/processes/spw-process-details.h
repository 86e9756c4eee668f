/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A window with all that is known of one process or app. It follows it until it has gone. */

#pragma once

#include <adwaita.h>

#include "app/spw-machine.h"
#include "client/objects/spw-process.h"

#define SPW_TYPE_PROCESS_DETAILS (spw_process_details_get_type ())
G_DECLARE_FINAL_TYPE (SpwProcessDetails, spw_process_details, SPW, PROCESS_DETAILS, AdwWindow)

void spw_process_details_show (GtkWindow *parent, SpwMachine *machine, SpwProcess *process);
