/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has each machine of a repeated --connect answer one command, and prints the answers as they come.
 */

#pragma once

#include "cli/spw-cli.h"

void spw_hosts_run_command (SpwCli *cli, GStrv arguments);

/* The same for a command that prints JSON, which is not printed. A host that fails is a warning.
 * Returns: (transfer full): the JsonNode of each answer */
GPtrArray *spw_hosts_collect_json (SpwCli *cli, GStrv arguments);
