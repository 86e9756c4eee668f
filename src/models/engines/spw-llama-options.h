/* SPDX-License-Identifier: GPL-3.0-or-later */

/* llama.cpp's options, as a command line, a variable or a preset gives them. */

#pragma once

#include "models/engines/spw-option.h"

extern const SpwSyntax spw_llama_syntax;

gboolean
spw_llama_set_option (SpwLoadOptions *options, const char *key, const char *value, GError **error);
gboolean spw_llama_parse_split (const char *text, float *proportions);
