/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows a GPU's memory on a bar. */

#pragma once

#include "app/widgets/spw-marked-bar.h"
#include "client/objects/spw-device.h"

void spw_marked_bar_show_holders (SpwMarkedBar *self, SpwDevice *device, const SpwSegment *ghost);
void spw_bar_show_fullness (SpwBar *self, SpwDevice *device);
