/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Makes text from processes, devices and recordings fit to show. */

#pragma once

#include <glib.h>

#define SPW_TEXT_MAX 4096
#define SPW_LABEL_MAX 128
#define SPW_DIGITS_SIZE 24

char *spw_text_clean (const char *text, gsize max_bytes);
char *spw_text_escape_markup (const char *text);
char *spw_text_quote (const char *word);

const char *spw_arguments_get_option (const char *const *arguments, const char *option);
const char *spw_print_digits (char buffer[SPW_DIGITS_SIZE], guint64 number);
