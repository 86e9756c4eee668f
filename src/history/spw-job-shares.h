/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What each job holds in one sample. A share under SPW_LEAST_USE is left out. */

#pragma once

#include "snapshot/spw-snapshot.h"

/* One job's part of one GPU or MIG instance. Its pointers are into the snapshot. */
typedef struct
{
  gint64 job;
  const SpwDeviceSample *slot;
  const SpwProcessSample *largest;
  gint64 held;
  gint64 idle_s;       /* the least that the sample tells of any of its processes */
  gboolean is_busy;    /* it keeps the GPU working */
  gboolean is_at_rest; /* all of its processes are */
  gboolean has_load;   /* the load is known for all of them */
} SpwJobShare;

/* Returns: (transfer full): an array of SpwJobShare. */
GArray *spw_job_shares_list (const SpwSnapshot *snapshot);
