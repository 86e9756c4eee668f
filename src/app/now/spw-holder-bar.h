/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A GPU's memory by who holds it, above a strip that marks where it is low and critical. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_HOLDER_BAR (spw_holder_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpwHolderBar, spw_holder_bar, SPW, HOLDER_BAR, SpwDeviceBin)
