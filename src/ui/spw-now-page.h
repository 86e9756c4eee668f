/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One GPU at this moment: memory, the last two minutes, and its processes. */

#pragma once

#include "ui/spw-device-bin.h"

#define SPW_TYPE_NOW_PAGE (spw_now_page_get_type ())
G_DECLARE_FINAL_TYPE (SpwNowPage, spw_now_page, SPW, NOW_PAGE, SpwDeviceBin)

void spw_now_page_bind_settings (SpwNowPage *self, GSettings *settings);
