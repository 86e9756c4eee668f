/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What both programs share: exit statuses, translations, and text that suits the terminal. */

#pragma once

#include <gio/gio.h>

typedef enum
{
  SPW_EXIT_DONE = 0,
  SPW_EXIT_UNMET = 1, /* what was asked for does not hold */
  SPW_EXIT_USAGE = 2,
  SPW_EXIT_FAILED = 3,
  SPW_EXIT_RUN_FAILED =
      125, /* either of those two, where a command's own status could be the same */
} SpwExit;

void spw_program_init (void);
const char *const *spw_program_get_environment (void);
gboolean spw_program_is_sandboxed (void);
gboolean spw_program_is_from_flatpak (void);
char *spw_program_get_sibling (const char *name);
GStrv spw_program_locate_ctl (void);
char *spw_program_get_ctl_command (void);
char *spw_text_for_terminal (const char *text, gboolean ascii);
int spw_subprocess_get_status (GSubprocess *process);
void spw_subprocess_launcher_detach (GSubprocessLauncher *launcher);
