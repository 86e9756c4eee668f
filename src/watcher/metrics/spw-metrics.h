/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A snapshot in Prometheus's text format. docs/dev/metrics.md lists the names. */

#pragma once

#include "snapshot/spw-verdict.h"

char *spw_metrics_format (const SpwSnapshot *snapshot,
                          const SpwVerdict *verdict,
                          const char *only_device);
