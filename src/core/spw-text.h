/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Makes text from processes, devices and recordings fit to show. */

#pragma once

#include <glib.h>

#define SPW_TEXT_MAX 4096

char *spw_text_clean (const char *text, gsize max_bytes);
char *spw_text_escape_markup (const char *text);
char *spw_text_quote (const char *word);
char *spw_text_from_arguments (const char *const *arguments);
