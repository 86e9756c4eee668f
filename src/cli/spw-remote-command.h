/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has another machine answer `history` or `jobs` from its own store. */

#pragma once

#include "cli/spw-cli.h"

void spw_remote_command_print (SpwCli *cli,
                               GStrvBuilder *words,
                               gint64 since_ms,
                               gint64 until_ms,
                               gboolean csv);
