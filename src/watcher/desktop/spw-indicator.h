/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The extension for GNOME Shell's top bar, which only the user can turn on. */

#pragma once

#include <glib.h>

#define SPW_INDICATOR_UUID "indicator@spillway.github.io"

gboolean spw_indicator_is_supported (void);

/* Returns: (transfer full) (nullable) */
char *spw_indicator_get_install_command (void);
