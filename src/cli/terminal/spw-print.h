/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Prints the newest sample once: as JSON, as a read-out, or as a screen of text. */

#pragma once

#include "cli/spw-cli.h"
#include "cli/terminal/spw-screen.h"

void spw_print_sample (SpwCli *cli);
void spw_print_screen (SpwCli *cli, const SpwScreen *screen);
