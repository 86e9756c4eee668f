/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Masks the secrets in a command line, in time that is linear in its length. */

#pragma once

#include <glib.h>

char *spw_secrets_mask (const char *option, const char *argument);
gboolean spw_secrets_are_in (const char *text);
char *spw_text_from_arguments (const char *const *arguments);
