/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells on standard error why a job has to wait, or cannot start. */

#pragma once

#include "cli/spw-gate.h"
#include "queue/spw-own-claim.h"
#include "queue/spw-placement.h"

typedef struct
{
  SpwCli *cli;
  const SpwRunOptions *options;
  const SpwPlacement *placement;
  const SpwOwnClaim *claim;
  gboolean shows_progress; /* on the terminal's last line, at the moment */
} SpwWaitReport;

void spw_wait_report_tell_lack (SpwWaitReport *self, gboolean is_waiting);
void spw_wait_report_show_progress (SpwWaitReport *self, double waited_s, guint n_ahead);
void spw_wait_report_hide_progress (SpwWaitReport *self);
