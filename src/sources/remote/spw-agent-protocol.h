/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a parent tells a spillwayctl that works for it: a line of JSON on its standard input, since
 * arguments are there for every user to read. docs/remote.md gives the form. */

#pragma once

#include <json-glib/json-glib.h>

#include "sources/spw-source.h"

typedef struct
{
  double interval_s; /* NAN to leave it */
  SpwNeed need;
  SpwServerConfig *servers;
  gboolean has_action;
  SpwAction action;
  JsonNode *json; /* owns the action's texts */
} SpwAgentRequest;

char *spw_agent_request_format (double interval_s,
                                SpwNeed need,
                                const SpwServerConfig *servers,
                                const SpwAction *action);
gboolean spw_agent_request_parse (SpwAgentRequest *self, const char *line, GError **error);
void spw_agent_request_clear (SpwAgentRequest *self);
char *spw_agent_reply_format (SpwOutcome outcome, const GError *error);
gboolean spw_agent_reply_parse (const char *text, SpwOutcome *outcome, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwAgentRequest, spw_agent_request_clear)
