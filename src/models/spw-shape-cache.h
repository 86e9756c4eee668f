/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Remembers the shapes of files by their stamps, in the user's cache. Losing it costs only time. */

#pragma once

#include "models/formats/spw-shape.h"

/* Returns: (transfer full) (nullable) */
SpwShape *spw_shape_cache_read (const char *path, const char *stamp, GError **error);
void spw_shape_cache_prune (void);
