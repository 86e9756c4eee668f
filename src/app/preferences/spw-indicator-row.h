/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The switch for the indicator in the top bar. Where the Shell cannot turn that on, it says what to
 * do. It shows only under GNOME. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_INDICATOR_ROW (spw_indicator_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwIndicatorRow, spw_indicator_row, SPW, INDICATOR_ROW, AdwActionRow)
