/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Drivers can report the host's PIDs, and in a container such a number can be anybody's. There a
 * process is told by the device nodes that it has open.
 *
 * @open_nodes is as in SpwIdentities, and @prefixes are what a driver's paths begin with. */

#pragma once

#include "snapshot/spw-snapshot.h"

gboolean spw_container_pids_are_in_doubt (const SpwSnapshot *snapshot);
void spw_container_pids_verify (SpwDeviceSample *device,
                                GHashTable *open_nodes,
                                const char *const *prefixes,
                                SpwSnapshot *snapshot);
void spw_container_pids_find_compute (SpwDeviceSample *device,
                                      GHashTable *open_nodes,
                                      const char *const *prefixes);
