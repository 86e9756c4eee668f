/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a model really asked for when it was loaded. */

#pragma once

#include "base/spw-fields.h"

typedef struct
{
  char *stamp;   /* of its file */
  char *options; /* all that bear on its memory, as one word */
  char *gpu;
  gint64 asked; /* spill included */
  gint64 estimate;
} SpwLoad;

extern const SpwField spw_load_fields[];

/* Returns: (transfer full) */
SpwLoad *spw_load_copy (const SpwLoad *self);
void spw_load_free (SpwLoad *self);
