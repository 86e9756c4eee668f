/* SPDX-License-Identifier: GPL-3.0-or-later */

/* `watch` for several machines: a table that fills the terminal and scrolls, or one report after
 * the other. */

#pragma once

#include "cli/spw-cli.h"

void spw_hosts_watch (SpwCli *cli, guint64 count);
