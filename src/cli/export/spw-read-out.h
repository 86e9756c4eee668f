/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One line about the GPU under most pressure, for a status bar. */

#pragma once

#include "cli/spw-cli.h"

/* The option --format, which stores a sound template for the next two. */
extern const GOptionEntry spw_read_out_entries[];

gboolean spw_read_out_is_wanted (void);
void spw_read_out_print (SpwCli *cli);
