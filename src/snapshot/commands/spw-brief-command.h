/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A command line that is safe to pass on. It keeps what is known to be harmless, since no list of
 * what is secret can be whole. docs/dev/json.md has the rules. */

#pragma once

#include <glib.h>

/* Each returns: (transfer full) */
char *spw_brief_command_from_arguments (const char *const *arguments);
char *spw_brief_command_from_line (const char *line);
