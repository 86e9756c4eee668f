/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Takes orders from a parent on standard input. */

#pragma once

#include "cli/spw-cli.h"
#include "sources/remote/spw-orders.h"

gboolean spw_parent_read_first (SpwCli *cli, SpwOrders *orders);
void spw_parent_follow (SpwCli *cli);
