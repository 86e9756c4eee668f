/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The JSON form of a snapshot, described in docs/json.md. */

#pragma once

#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

#define SPW_JSON_FORMAT 1

char *spw_snapshot_to_json (const SpwSnapshot *snapshot,
                            const SpwVerdict *verdict,
                            const char *only_device);
SpwSnapshot *spw_snapshot_from_json (const char *text, gsize length, GError **error);
