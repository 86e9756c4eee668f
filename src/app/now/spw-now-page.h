/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One GPU at this moment: memory, the last two minutes, and its processes. Trouble changes its
 * words and colours, and moves nothing. */

#pragma once

#include "app/processes/spw-process-list.h"
#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_NOW_PAGE (spw_now_page_get_type ())
G_DECLARE_FINAL_TYPE (SpwNowPage, spw_now_page, SPW, NOW_PAGE, SpwDeviceBin)

void spw_now_page_set_up (SpwNowPage *self,
                          SpwMachine *machine,
                          GListModel *all_devices,
                          GSettings *settings);
SpwProcessList *spw_now_page_get_processes (SpwNowPage *self);
