/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The full-screen view of spillwayctl watch. */

#pragma once

#include "cli/spw-cli.h"

typedef struct _SpwTui SpwTui;

SpwTui *spw_tui_open (SpwCli *cli);
void spw_tui_close (SpwTui *self);
void spw_tui_show_sample (SpwTui *self);
void spw_tui_show_end (SpwTui *self);
