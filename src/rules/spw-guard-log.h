/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard has done so far, and the rest and restraint that follow from it. */

#pragma once

#include "rules/spw-guard-jobs.h"

#define SPW_MAX_REMEDIES 3

/* For this long, the guard goes by what it has done. Servers restart their runners, and it must not
 * fight them for ever. */
#define SPW_REMEMBER_S 600

/* A remedy that bears on processes which come later. */
typedef struct
{
  SpwRemedy *remedy; /* an unload, an end, or a pause that a shell has seen */
  double time_s;
  gint64 job;
  gint64 uid;
  gint64 shell;
} SpwGuardEntry;

/* Starts zeroed. */
typedef struct
{
  GArray *entries;                  /* of SpwGuardEntry, oldest first; nullable */
  double times_s[SPW_MAX_REMEDIES]; /* of the last unloads and ends */
  guint n_remedies;
  double unloaded_s; /* when a model last was being unloaded; 0 for never */
  double ended_s;
  double met_s[SPW_N_OBSTACLES]; /* when each obstacle last was; 0 for never */
} SpwGuardLog;

void spw_guard_log_clear (SpwGuardLog *self);
void spw_guard_log_add (SpwGuardLog *self, SpwGuardJob *job, const SpwRemedy *remedy, double now_s);
void spw_guard_log_forget (SpwGuardLog *self, double now_s);
double spw_guard_log_get_rest_s (const SpwGuardLog *self, double now_s);
gboolean spw_guard_log_is_exhausted (const SpwGuardLog *self, double now_s);
gboolean spw_guard_log_has_unloaded (const SpwGuardLog *self, const SpwProcessSample *process);
gboolean spw_guard_log_meet (SpwGuardLog *self, SpwObstacle obstacle, double now_s);
