/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows who holds a GPU's memory on a SpwMarkedBar. */

#pragma once

#include "monitor/spw-device.h"
#include "ui/widgets/spw-marked-bar.h"

void spw_marked_bar_show_holders (SpwMarkedBar *self,
                                  SpwDevice *device,
                                  const SpwSegment *ghost,
                                  gboolean has_legend);
