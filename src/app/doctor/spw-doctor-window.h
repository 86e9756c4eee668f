/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows what `spillwayctl doctor` finds on a machine. */

#pragma once

#include <adwaita.h>

#include "app/spw-machine.h"

#define SPW_TYPE_DOCTOR_WINDOW (spw_doctor_window_get_type ())
G_DECLARE_FINAL_TYPE (SpwDoctorWindow, spw_doctor_window, SPW, DOCTOR_WINDOW, AdwWindow)

void spw_doctor_window_show (GtkWindow *parent, SpwMachine *machine);
