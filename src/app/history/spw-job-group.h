/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The jobs on the History page, with a search.
 *
 * ::search-changed is emitted when they are to be read again, and ::job-activated (gint64 begin_ms,
 * gint64 end_ms, const char *gpu_id) when the user picks one. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "history/spw-history-range.h"

#define SPW_TYPE_JOB_GROUP (spw_job_group_get_type ())
G_DECLARE_FINAL_TYPE (SpwJobGroup, spw_job_group, SPW, JOB_GROUP, AdwPreferencesGroup)

void spw_job_group_show (SpwJobGroup *self, const SpwHistoryRange *range);

/* Returns: (transfer none) */
const char *spw_job_group_get_search (SpwJobGroup *self);
