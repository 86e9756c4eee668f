/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Prints the newest sample once: as JSON, or as a screen of text. */

#pragma once

#include "cli/spw-cli.h"

void spw_print_sample (SpwCli *cli);
