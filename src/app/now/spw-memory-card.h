/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The three answers for one GPU: how much is free, who holds the rest, and whether it spills. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_MEMORY_CARD (spw_memory_card_get_type ())
G_DECLARE_FINAL_TYPE (SpwMemoryCard, spw_memory_card, SPW, MEMORY_CARD, SpwDeviceBin)
