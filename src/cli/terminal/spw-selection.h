/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The process or the model that the user has picked. It is followed by what it is and never by its
 * row, so that a list that changes cannot put another in its place. */

#pragma once

#include "cli/terminal/spw-view.h"

gboolean spw_selection_is_row (const SpwView *view, const SpwRow *row);
void spw_selection_move (SpwView *view, SpwMonitor *monitor, int n_rows, gboolean scrolls);
void spw_selection_toggle (SpwView *view, SpwMonitor *monitor);
void spw_selection_click (SpwView *view, SpwMonitor *monitor, int line);
void spw_selection_move_model (SpwView *view, const SpwSnapshot *snapshot, int n_rows);
void spw_selection_click_model (SpwView *view, const SpwSnapshot *snapshot, int line);
void spw_selection_clear (SpwView *view);

/* Each returns: (transfer none) (nullable) */
const SpwProcessSample *spw_selection_get_process (const SpwView *view, SpwMonitor *monitor);
const SpwModelSample *spw_selection_get_model (const SpwView *view, const SpwSnapshot *snapshot);
