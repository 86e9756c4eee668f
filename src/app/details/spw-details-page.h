/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Everything else that is known of one GPU, and of the host. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_DETAILS_PAGE (spw_details_page_get_type ())
G_DECLARE_FINAL_TYPE (SpwDetailsPage, spw_details_page, SPW, DETAILS_PAGE, SpwDeviceBin)
