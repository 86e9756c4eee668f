/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives the processes of each sample their jobs. */

#pragma once

#include "probe/processes/spw-identifier.h"

typedef struct _SpwJobFinder SpwJobFinder;

/* Returns: (transfer full) */
SpwJobFinder *spw_job_finder_new (SpwIdentifier *identifier);
void spw_job_finder_free (SpwJobFinder *self);

/* Returns: (transfer full) */
GPtrArray *spw_job_finder_run (SpwJobFinder *self, GHashTable *holders, const GArray *shares);
