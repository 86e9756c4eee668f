/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the other jobs held of a job's GPUs when it came to them. */

#pragma once

#include "history/spw-job-shares.h"

typedef GHashTable SpwJobBaseline;

/* Each returns: (transfer full) */
SpwJobBaseline *spw_job_baseline_parse (const char *text);
char *spw_job_baseline_to_string (SpwJobBaseline *self);

void spw_job_baseline_add (SpwJobBaseline *self, const SpwJobShare *share);
const SpwProcessSample *
spw_job_baseline_find_grower (SpwJobBaseline *self, const GPtrArray *shares, gint64 *grew);
