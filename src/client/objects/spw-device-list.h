/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps a GListStore of SpwDevice up to date in place, in the order of the snapshot's. */

#pragma once

#include <gio/gio.h>

#include "client/objects/spw-device.h"

void spw_device_list_update (GListStore *list, SpwSnapshot *snapshot, SpwVerdict *verdict);

/* Returns: (transfer none) (nullable) */
SpwDevice *spw_device_list_find (GListModel *list, const char *id);
