/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The JSON form of a snapshot, described in docs/json.md. */

#pragma once

#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

#define SPW_JSON_FORMAT 1

typedef enum
{
  SPW_JSON_BRIEF_COMMANDS, /* and no folders */
  SPW_JSON_FULL_COMMANDS,
} SpwJsonCommands;

char *spw_snapshot_to_json (const SpwSnapshot *snapshot,
                            const SpwVerdict *verdict,
                            const char *only_device,
                            SpwJsonCommands commands);
SpwSnapshot *spw_snapshot_from_json (const char *text, gsize length, GError **error);
