/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has another `spillwayctl doctor` make the checks, so that no driver can hold up the asker. */

#pragma once

#include "doctor/spw-check.h"

/* @process has pipes for its output and its errors. @host is NULL for this machine. */
void spw_checks_fetch_async (GSubprocess *process,
                             const char *host,
                             GCancellable *cancellable,
                             GAsyncReadyCallback callback,
                             gpointer user_data);

/* Returns: (transfer full) (nullable): a list of SpwCheck. */
GPtrArray *spw_checks_fetch_finish (GAsyncResult *result, GError **error);
