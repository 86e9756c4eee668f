/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows on a bar how full a GPU is. */

#pragma once

#include "app/widgets/spw-bar.h"
#include "client/objects/spw-device.h"

void spw_bar_show_fullness (SpwBar *self, SpwDevice *device);
