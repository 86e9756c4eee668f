/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has each machine of a repeated --connect answer one command, and prints the answers as they come.
 */

#pragma once

#include "cli/spw-cli.h"

void spw_hosts_run_command (SpwCli *cli, GStrv arguments);
