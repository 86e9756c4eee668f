/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the keys of the full-screen view do. */

#pragma once

#include "cli/spw-cli.h"
#include "cli/terminal/spw-prompt.h"
#include "cli/terminal/spw-view.h"

typedef enum
{
  SPW_PAGE_MAIN,
  SPW_PAGE_GRAPHS,
  SPW_PAGE_MODELS,
  SPW_PAGE_TOPOLOGY,
  SPW_PAGE_HELP,
} SpwPage;

typedef struct
{
  SpwView view;
  SpwPage page;
  guint first_line; /* of a page that is too long for the terminal */
  SpwPrompt *prompt;
  gboolean is_typing; /* into the search */
  char typed[128];    /* can end in a part of a character */
  char search[128];
} SpwKeyState;

void spw_keys_handle (SpwKeyState *self, SpwCli *cli, int key);
int spw_keys_get_step (int key, guint n_shown);
void spw_keys_draw_help (SpwScreen *screen);
char *spw_keys_describe (const SpwKeyState *self, SpwCli *cli);
