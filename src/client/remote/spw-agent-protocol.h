/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a parent and its agent say to each other, as lines of JSON. Requests go to the agent's
 * standard input, since arguments are there for every user to read. docs/remote.md gives the form.
 * Either end may be of an older or a newer release. */

#pragma once

#include <json-glib/json-glib.h>

#include "client/spw-source.h"

/* The reply with this id answers a parent that asks for replies, and says that they will come. */
#define SPW_AGENT_GREETING_ID 0

typedef struct
{
  double interval_s; /* NAN to leave it */
  SpwNeed need;
  SpwServerConfig *servers;
  gboolean wants_replies;
  gboolean has_action;
  SpwAction action;
  gint64 id;      /* unknown unless the action is to be answered among the snapshots */
  JsonNode *json; /* owns the action's texts */
} SpwAgentRequest;

/* Each returns: (transfer full): a line, with its newline. */
char *spw_agent_request_format (double interval_s, SpwNeed need, const SpwServerConfig *servers);
char *spw_agent_request_format_action (const SpwAction *action,
                                       gint64 id,
                                       const SpwServerConfig *servers);
char *spw_agent_reply_format (gint64 id, SpwOutcome outcome, const GError *error);

gboolean spw_agent_request_parse (SpwAgentRequest *self, const char *line, GError **error);
void spw_agent_request_clear (SpwAgentRequest *self);
gboolean spw_agent_line_is_reply (const char *line);
gboolean spw_agent_reply_parse (const char *text, gint64 *id, SpwOutcome *outcome, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwAgentRequest, spw_agent_request_clear)
