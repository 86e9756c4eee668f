/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One GPU's past: a chart with its legend, and lists of what happened. Its "minutes" property is
 * the span that was chosen from its buttons, or 0 for any other. */

#pragma once

#include "app/spw-machine.h"
#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_HISTORY_PAGE (spw_history_page_get_type ())
G_DECLARE_FINAL_TYPE (SpwHistoryPage, spw_history_page, SPW, HISTORY_PAGE, SpwDeviceBin)

void spw_history_page_set_session (SpwHistoryPage *self, SpwMachine *machine);
void spw_history_page_show_freeze (SpwHistoryPage *self, gint64 time_ms);
