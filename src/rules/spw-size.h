/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Sizes as people type them: "2.5G", "2,5 GiB", "2560mb", "15%". */

#pragma once

#include "base/spw-reading.h"

typedef enum
{
  SPW_SIZE_UNSET,
  SPW_SIZE_BYTES,
  SPW_SIZE_PERCENT,
} SpwSizeKind;

typedef struct
{
  SpwSizeKind kind;
  double value;
} SpwSize;

gboolean spw_size_parse (const char *text, SpwSize *size, GError **error);
gint64 spw_size_resolve (const SpwSize *size, gint64 capacity);
