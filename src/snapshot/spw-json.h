/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The JSON form of a snapshot, described in docs/dev/json.md. */

#pragma once

#include <json-glib/json-glib.h>

#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

#define SPW_JSON_FORMAT 1

typedef enum
{
  SPW_JSON_BRIEF_COMMANDS, /* and no folders */
  SPW_JSON_FULL_COMMANDS,
  SPW_JSON_BOTH_COMMANDS, /* for a client, which may print either */
} SpwJsonCommands;

char *spw_snapshot_to_json (const SpwSnapshot *snapshot,
                            const SpwVerdict *verdict,
                            const char *only_device,
                            SpwJsonCommands commands);
SpwSnapshot *spw_snapshot_from_json (const char *text, gsize length, GError **error);

/* For the protocol. */
GString *spw_snapshot_begin_json (const SpwSnapshot *snapshot,
                                  const SpwVerdict *verdict,
                                  const char *only_device,
                                  SpwJsonCommands commands);
SpwSnapshot *spw_snapshot_from_node (JsonNode *root, GError **error);
void spw_verdict_write_json (const SpwVerdict *self,
                             const SpwSnapshot *snapshot,
                             GString *out,
                             const char *key);
SpwVerdict *spw_verdict_from_node (JsonNode *list, const SpwSnapshot *snapshot);
void spw_remedy_write_json (const SpwRemedy *self, GString *out, const char *key);
SpwRemedy *spw_remedy_from_node (JsonNode *object);
