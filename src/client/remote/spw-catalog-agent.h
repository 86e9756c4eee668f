/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has a `spillwayctl fit --stdin` answer a query. So no disk can hold up the asker, and it works
 * the same here, from a Flatpak, and for another machine. */

#pragma once

#include "client/remote/spw-agent-launcher.h"
#include "models/spw-catalog.h"
#include "models/spw-query.h"

void spw_catalog_fetch_async (const SpwAgentLauncher *launcher,
                              const SpwQuery *query,
                              GCancellable *cancellable,
                              GAsyncReadyCallback callback,
                              gpointer user_data);

/* Returns: (transfer full) (nullable) */
SpwCatalog *spw_catalog_fetch_finish (GAsyncResult *result, GError **error);
