/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells the samples that a panel or a tray should hear of at once from those that can wait. */

#pragma once

#include "snapshot/spw-verdict.h"

/* What was last passed on. Starts zeroed. */
typedef struct
{
  SpwSnapshot *snapshot;
  SpwVerdict *verdict;
  guint n_since; /* samples */
} SpwChangeFilter;

gboolean
spw_change_filter_update (SpwChangeFilter *self, SpwSnapshot *snapshot, SpwVerdict *verdict);
void spw_change_filter_clear (SpwChangeFilter *self);
