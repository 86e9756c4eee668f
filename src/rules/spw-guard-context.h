/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the parts of the guard's rule share while they judge one sample: whom they may touch, and
 * how they decide on a remedy. */

#pragma once

#include "rules/spw-guard-log.h"
#include "rules/spw-guard-rule.h"

/* A job that took this much within the last 2 s is still growing. */
#define SPW_ONGOING_GROWTH (32 * SPW_MIB)

/* All of it is borrowed. */
typedef struct
{
  const SpwGuardPolicy *policy;
  const SpwSnapshot *snapshot;
  const SpwVerdict *verdict;
  double now_s;
  SpwGuardJobs *jobs;
  SpwGuardLog *log;
  SpwGuardDecision *decision;
} SpwGuardContext;

/* Why a remedy is called for. */
typedef struct
{
  SpwCause cause;
  guint gpu;
  const char *culprit; /* nullable; these three are as in SpwRemedy */
  gint64 grew;
  gint64 figure;
} SpwSituation;

static inline const SpwDeviceSample *
spw_guard_context_get_device (const SpwGuardContext *self, guint gpu)
{
  return g_ptr_array_index (self->snapshot->devices, gpu);
}

SpwGuardMode spw_guard_context_get_mode (const SpwGuardContext *self, guint gpu);
SpwObstacle spw_guard_context_find_obstacle (const SpwGuardContext *self, const SpwGuardJob *job);
gboolean spw_guard_context_may_unload (const SpwGuardContext *self,
                                       const SpwProcessSample *process);

SpwOffer spw_guard_context_find_idle_model (const SpwGuardContext *self,
                                            guint gpu,
                                            gint64 size,
                                            gboolean is_for_ram);

/* Returns: (transfer full) */
SpwRemedy *spw_guard_context_create_pause (const SpwGuardContext *self,
                                           const SpwSituation *situation,
                                           const SpwGuardJob *job);

void spw_guard_context_decide (SpwGuardContext *self, SpwGuardJob *job, SpwRemedy *remedy);
void
spw_guard_context_pause (SpwGuardContext *self, const SpwSituation *situation, SpwGuardJob *job);
void
spw_guard_context_tell (SpwGuardContext *self, const SpwSituation *situation, SpwObstacle obstacle);
void spw_guard_context_hold_back (SpwGuardContext *self,
                                  const SpwSituation *situation,
                                  SpwObstacle obstacle);
gboolean spw_guard_context_unload (SpwGuardContext *self,
                                   const SpwSituation *situation,
                                   SpwOffer offer,
                                   SpwObstacle obstacle);
