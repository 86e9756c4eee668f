/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of spillwayctl's commands, and how one is found among the arguments. */

#pragma once

#include "cli/spw-cli.h"

const SpwCommand *spw_commands_get_default (void);
const SpwCommand *spw_commands_take (GStrv args);
const SpwCommand *spw_commands_guess (const char *word);
char *spw_commands_describe (void);
