/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps an object on the bus for each GPU of a source. */

#pragma once

#include <gio/gio.h>

#include "client/spw-source.h"
#include "snapshot/spw-verdict.h"

void spw_bus_gpus_update (GDBusObjectManagerServer *manager,
                          SpwSource *source,
                          const SpwSnapshot *snapshot,
                          const SpwVerdict *verdict);
void spw_bus_gpus_remove (GDBusObjectManagerServer *manager, const char *source);

/* Returns: (transfer full) */
char *spw_bus_gpus_get_path (GDBusObjectManagerServer *manager, const char *source, const char *id);
