/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs commands on the host when Spillway is in a Flatpak, and plainly when it is not. */

#pragma once

#include <glib.h>

GStrv spw_sandbox_locate_ctl (void);
GStrv spw_sandbox_wrap (const char *cwd, const char *const *command, const char *const *arguments);
GStrv spw_sandbox_wrap_lasting (const char *const *variables, const char *const *command);
