/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The tray's icon: a vessel that fills up. Its outline tells the level, as its colour does. */

#pragma once

#include "snapshot/spw-verdict.h"

#define SPW_GAUGE_STEPS 16

typedef struct
{
  SpwSeverity severity;
  guint fill; /* 0 to SPW_GAUGE_STEPS: finer changes would not show */
} SpwGauge;

GVariant *spw_gauge_draw_pixmaps (const SpwGauge *self);
