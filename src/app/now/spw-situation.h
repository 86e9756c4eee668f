/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is going on with one GPU, in a sentence, and the remedy if there is one. Its height is the
 * same whatever it says. */

#pragma once

#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_SITUATION (spw_situation_get_type ())
G_DECLARE_FINAL_TYPE (SpwSituation, spw_situation, SPW, SITUATION, SpwDeviceBin)
