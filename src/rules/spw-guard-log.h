/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard has done so far, and the rest and restraint that follow from it. */

#pragma once

#include "snapshot/spw-remedy.h"

#define SPW_MAX_REMEDIES 3

/* Starts zeroed. */
typedef struct
{
  GArray *done;                     /* the last remedy for each process, and its time; nullable */
  double times_s[SPW_MAX_REMEDIES]; /* of the last remedies */
  guint n_remedies;
  double rest_until_s;
  double danger_rest_until_s; /* only an end holds up the answer to danger */
} SpwGuardLog;

void spw_guard_log_clear (SpwGuardLog *self);
void spw_guard_log_add (SpwGuardLog *self, const SpwRemedy *remedy, double now_s);
void spw_guard_log_forget (SpwGuardLog *self, const SpwSnapshot *snapshot);
gboolean spw_guard_log_is_exhausted (const SpwGuardLog *self, double now_s);

/* Returns: (transfer none) (nullable) */
const SpwRemedy *spw_guard_log_find (const SpwGuardLog *self, const SpwProcessSample *process);
gboolean
spw_guard_log_has (const SpwGuardLog *self, const SpwProcessSample *process, SpwRemedyKind kind);
