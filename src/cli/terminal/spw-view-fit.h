/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Whether models fit: one in full, or a line for each. */

#pragma once

#include "cli/terminal/spw-screen.h"
#include "models/fit/spw-fit.h"

void spw_view_draw_fit (const SpwFit *fit, SpwScreen *screen);
void spw_view_draw_fits (const SpwCatalog *catalog, SpwFitQuestion question, SpwScreen *screen);
