/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One run of an agent, `spillwayctl watch --json --stdin`. ::snapshot (SpwSnapshot *) is emitted
 * for each line, and then once ::ended (int status, const char *complaint), with -1 if it was not
 * its own end. */

#pragma once

#include "actions/spw-action.h"
#include "client/remote/spw-agent-launcher.h"

#define SPW_TYPE_AGENT_CONNECTION (spw_agent_connection_get_type ())
G_DECLARE_FINAL_TYPE (SpwAgentConnection, spw_agent_connection, SPW, AGENT_CONNECTION, GObject)

void spw_agent_connection_stop (SpwAgentConnection *self);
void spw_agent_connection_abort (SpwAgentConnection *self, const char *reason);
void spw_agent_connection_send (SpwAgentConnection *self, const char *request);
gboolean spw_agent_connection_act (SpwAgentConnection *self, const SpwAction *action, GTask *task);

/* Returns: (transfer full) (nullable) */
SpwAgentConnection *spw_agent_connection_new (const SpwAgentLauncher *launcher, GError **error);
