/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The --config of vLLM and SGLang, which is YAML with an option on each line. */

#pragma once

#include "models/engines/spw-option.h"

gboolean spw_syntax_read_yaml (const SpwSyntax *self,
                               SpwLoadOptions *options,
                               const char *text,
                               GError **error);
