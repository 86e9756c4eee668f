/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The job that reads who a process is and what it costs the host. It can block, because a
 * command line lives in the process's own memory. */

#pragma once

#include "probe/spw-job.h"

SpwJob *spw_identity_job_new (const char *sysroot);
