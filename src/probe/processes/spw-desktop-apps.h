/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The installed desktop apps. GDesktopAppInfo will not do: it cannot look an app up by its program,
 * it needs a main loop to see changes, and it drops apps whose program is not in our PATH. */

#pragma once

#include <glib.h>

typedef struct
{
  char *id;
  char *name;
  char *icon;           /* nullable */
  char *command;        /* nullable; the program or script that it runs, as it is written */
  char *program;        /* nullable; the base name of that, if the entry stands for the program */
  char *window_class;   /* nullable */
  gboolean is_shortcut; /* it opens one thing in another program, such as a game in its launcher */
  gboolean starts_others;    /* a terminal, an IDE, a file manager or a well-known launcher */
  gboolean is_for_games;     /* a game, or a launcher of games */
  gboolean is_for_other_use; /* it has categories, and Game is none of them */
  gboolean is_game;
} SpwDesktopApp;

typedef struct _SpwDesktopApps SpwDesktopApps;

SpwDesktopApps *spw_desktop_apps_new (void);
void spw_desktop_apps_free (SpwDesktopApps *self);
void spw_desktop_apps_refresh (SpwDesktopApps *self);
const SpwDesktopApp *spw_desktop_apps_find (SpwDesktopApps *self, const char *id);
const SpwDesktopApp *spw_desktop_apps_find_by_program (SpwDesktopApps *self, const char *program);
