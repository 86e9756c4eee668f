/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The token that a panel or a notification daemon hands over just before a click. Without it, a
 * Wayland compositor may refuse to raise the window. */

#pragma once

#include <gio/gio.h>

void spw_activation_token_set (const char *token);
void spw_activation_token_put (GSubprocessLauncher *launcher, const char *token);

/* Returns: (transfer full) (nullable) */
char *spw_activation_token_take (void);
