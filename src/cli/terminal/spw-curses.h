/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The terminal under a full-screen view: it paints screens, and reports keys. */

#pragma once

#include "cli/spw-cli.h"
#include "cli/terminal/spw-screen.h"

typedef struct _SpwCurses SpwCurses;

/* @key is one of curses', and KEY_RESIZE once the terminal has a new size. */
typedef void (*SpwKeyFunc) (int key, gpointer user_data);

SpwCurses *spw_curses_open (SpwCli *cli, SpwKeyFunc key_cb, gpointer user_data);
void spw_curses_close (SpwCurses *self);
void
spw_curses_show (SpwCurses *self, const SpwScreen *page, guint first_line, const SpwScreen *footer);
