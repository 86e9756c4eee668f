/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Asks a server what it has loaded, and first, if need be, what kind of server it is. */

#pragma once

#include "probe/servers/spw-server-kind.h"

void spw_model_query_async (const SpwEndpoint *endpoint,
                            const SpwServerKind *kind,
                            GPtrArray *before,
                            GAsyncReadyCallback callback,
                            gpointer user_data);
GPtrArray *
spw_model_query_finish (GAsyncResult *result, const SpwServerKind **kind, GError **error);
