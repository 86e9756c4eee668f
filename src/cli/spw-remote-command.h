/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has another machine answer `history` or `jobs` from its own store. */

#pragma once

#include "cli/spw-cli.h"

/* Returns: (transfer full) */
GStrv spw_remote_command_complete (const SpwCli *cli,
                                   GStrvBuilder *words,
                                   gint64 since_ms,
                                   gint64 until_ms,
                                   gboolean csv);

void spw_remote_command_print_text (SpwCli *cli, const char *text, gsize length);
void spw_remote_command_run (SpwCli *cli, GStrv arguments);
