/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the claims for each sample. It is a job, since /tmp and the users' names can both hang. */

#pragma once

#include "probe/spw-job.h"
#include "snapshot/spw-snapshot.h"

/* Returns: (transfer full) */
SpwJob *spw_claims_job_new (const char *sysroot);
void spw_claims_job_collect (SpwJob *job, SpwSnapshot *snapshot);
