/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The messages between a watcher or an agent and its clients, which docs/dev/protocol.md lists.
 * Each is a JSON object on one line. A message that is being built lacks its closing brace, so that
 * members can be added, and the channel closes it. */

#pragma once

#include <json-glib/json-glib.h>

#include "actions/spw-action.h"
#include "snapshot/spw-verdict.h"

/* Raise it with each change that the other end would misread. */
#define SPW_PROTOCOL_VERSION 1

#define SPW_HEARTBEAT_S 1

/* What a client needs to know of a session besides its samples. It owns its texts. */
typedef struct
{
  gboolean can_signal; /* its processes are real ones */
  gboolean has_history;
  gint64 history_changes; /* counts the times that it was cleared, or turned on or off */
  char *history_problem;
  char *frozen_gpu; /* the id of the GPU that the last run stopped on; nullable */
  gint64 frozen_ms;
  char *guard;    /* the name of its strongest mode; NULL where that is not known */
  GStrv paused;   /* the PIDs that the guard holds paused; nullable */
  gboolean stays; /* it is watched in the background, whatever the settings say */
} SpwSessionState;

extern const SpwField spw_session_state_fields[];

/* Each returns: (transfer full) */
GString *spw_message_new_greeting (void);
GString *spw_message_new_request (const char *name);
GString *spw_message_new_action (const SpwAction *action);
GString *spw_message_new_reply (gint64 id, const GError *error);
GString *spw_message_new_state (const SpwSessionState *state);
GString *spw_message_new_remedy (const SpwRemedy *remedy);
GString *spw_message_new_sample (const SpwSnapshot *snapshot, const SpwVerdict *verdict);

gint64 spw_message_get_count (JsonNode *message, const char *key);
GArray *spw_message_read_jobs (JsonNode *message);
gboolean spw_message_read_action (JsonNode *message, SpwAction *action);
SpwOutcome spw_message_read_outcome (JsonNode *reply);
