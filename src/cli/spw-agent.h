/* SPDX-License-Identifier: GPL-3.0-or-later */

/* `watch --stdin`: reads this machine for one client, which speaks the protocol on standard input
 * and output. It stores nothing and guards nothing. */

#pragma once

#include "cli/spw-cli.h"

void spw_agent_run (SpwCli *cli);
