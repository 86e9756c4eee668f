/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs commands on the host when Spillway is in a Flatpak, and plainly when it is not. */

#pragma once

#include <glib.h>

/* Set for a spillwayctl that a Flatpak starts on its host. */
#define SPW_HOST_SIDE_VARIABLE "SPILLWAY_HOST_SIDE"

gboolean spw_sandbox_lacks_network (void);
const char *spw_sandbox_get_loader (void);
char *spw_sandbox_get_host_path (const char *path);
GStrv spw_sandbox_locate (const char *name);
char *spw_sandbox_get_host_dir (void);
GStrv spw_sandbox_wrap (const char *cwd, const char *const *command, const char *const *arguments);
GStrv spw_sandbox_wrap_lasting (const char *const *variables, const char *const *command);
