/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The agent's end of the protocol: takes requests from standard input. */

#pragma once

#include "cli/spw-cli.h"
#include "client/remote/spw-agent-protocol.h"

gboolean spw_agent_input_read_first (SpwCli *cli, SpwAgentRequest *request);
void spw_agent_input_follow (SpwCli *cli, const SpwAgentRequest *first);
