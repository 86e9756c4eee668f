/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Who its "process" is: a tile in the colour that it has in the bar, its label, and a line of
 * facts. */

#pragma once

#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_PROCESS_CELL (spw_process_cell_get_type ())
G_DECLARE_FINAL_TYPE (SpwProcessCell, spw_process_cell, SPW, PROCESS_CELL, AdwBin)
