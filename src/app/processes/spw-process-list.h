/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The processes on one GPU, or on all, as the settings choose and order them. */

#pragma once

#include "app/spw-machine.h"
#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_PROCESS_LIST (spw_process_list_get_type ())
G_DECLARE_FINAL_TYPE (SpwProcessList, spw_process_list, SPW, PROCESS_LIST, SpwDeviceBin)

void spw_process_list_set_up (SpwProcessList *self,
                              SpwMachine *machine,
                              GListModel *all_devices,
                              GSettings *settings);
void spw_process_list_start_search (SpwProcessList *self);
