/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What `run` says of a job that has failed: what it held, and who had taken its room. */

#pragma once

#include "cli/spw-cli.h"
#include "history/spw-job-tracker.h"
#include "probe/processes/spw-procfs.h"

typedef struct
{
  const SpwProcfs *procfs;
  SpwJobTracker *tracker;
  SpwJobRecord *record; /* of the command's latest job on a GPU; nullable */
} SpwPostMortem;

void spw_post_mortem_init (SpwPostMortem *self, const SpwProcfs *procfs);
void spw_post_mortem_clear (SpwPostMortem *self);
void spw_post_mortem_update (SpwPostMortem *self, const SpwSnapshot *snapshot);
void spw_post_mortem_finish (SpwPostMortem *self, int status);
void spw_post_mortem_report (const SpwPostMortem *self, SpwCli *cli);
