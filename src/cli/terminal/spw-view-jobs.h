/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The answer of `spillwayctl jobs`, for people. */

#pragma once

#include "cli/terminal/spw-screen.h"
#include "history/spw-job-totals.h"

void spw_view_draw_jobs (const GPtrArray *records, SpwScreen *screen);
void spw_view_draw_user_totals (const GPtrArray *totals, SpwScreen *screen);
