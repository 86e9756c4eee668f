/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The tray's icon: a tile that says “GPU”, over a bar of what is used. In trouble the tile has a
 * colour, and a sign stands in for the bar. */

#pragma once

#include "snapshot/spw-verdict.h"

#define SPW_GAUGE_STEPS 12

typedef struct
{
  SpwSeverity severity;
  guint fill; /* 0 to SPW_GAUGE_STEPS: finer changes would not show */
} SpwGauge;

GVariant *spw_gauge_draw_pixmaps (const SpwGauge *self);
