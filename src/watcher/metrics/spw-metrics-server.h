/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Answers GET /metrics and nothing else. It has a thread of its own, so that no client can delay a
 * sample. */

#pragma once

#include "snapshot/spw-verdict.h"
#include "watcher/metrics/spw-listen-address.h"

typedef struct _SpwMetricsServer SpwMetricsServer;

/* Returns: (transfer full) (nullable) */
SpwMetricsServer *spw_metrics_server_new (const SpwListenAddress *address, GError **error);
void spw_metrics_server_free (SpwMetricsServer *self);
void spw_metrics_server_update (SpwMetricsServer *self,
                                SpwSnapshot *snapshot,
                                SpwVerdict *verdict,
                                const char *only_device);
