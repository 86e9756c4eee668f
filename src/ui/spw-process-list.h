/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The processes on one GPU, in the order that "sort-key" and "sort-reversed" give. */

#pragma once

#include "ui/spw-device-bin.h"

#define SPW_TYPE_PROCESS_LIST (spw_process_list_get_type ())
G_DECLARE_FINAL_TYPE (SpwProcessList, spw_process_list, SPW, PROCESS_LIST, SpwDeviceBin)
