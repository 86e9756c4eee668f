/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Whether the guard is on and what it holds paused, with the button that goes with that. */

#pragma once

#include "app/spw-machine.h"
#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_GUARD_ROW (spw_guard_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwGuardRow, spw_guard_row, SPW, GUARD_ROW, SpwDeviceBin)

void spw_guard_row_set_up (SpwGuardRow *self, SpwMachine *machine, GSettings *settings);
