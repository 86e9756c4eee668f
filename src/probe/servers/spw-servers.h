/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All the model servers of one machine. They are polled beside the sampling and never hold it up: a
 * snapshot takes what they last said. For the main thread. */

#pragma once

#include <gio/gio.h>

#include "probe/servers/spw-server-config.h"
#include "probe/servers/spw-server.h"
#include "snapshot/spw-snapshot.h"

typedef struct _SpwServers SpwServers;

SpwServers *spw_servers_new (void);
void spw_servers_free (SpwServers *self);
void spw_servers_configure (SpwServers *self, SpwServerConfig *config);
void spw_servers_poll_async (SpwServers *self, GAsyncReadyCallback callback, gpointer user_data);
gboolean spw_servers_update (SpwServers *self, const GPtrArray *processes, SpwSnapshot *snapshot);

/* Returns: (transfer none) (nullable) */
SpwServer *spw_servers_find (SpwServers *self, const char *url);
