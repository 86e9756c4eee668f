/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Prints another machine's history, by running `spillwayctl history` there. */

#pragma once

#include "cli/spw-cli.h"

void spw_remote_history_print (SpwCli *cli, gint64 since_ms, gint64 until_ms, gboolean csv);
