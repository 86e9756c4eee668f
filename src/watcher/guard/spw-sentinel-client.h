/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Pauses and ends jobs for the guard, always through a sentinel, so that nothing stays paused
 * however Spillway ends. It starts another sentinel if that one is killed. */

#pragma once

#include "rules/spw-guard-rule.h"

typedef struct
{
  /* A pause, an end or a resume; with no kind, a failure with its reason, or a paused job's exit.
   */
  void (*happened) (const SpwRemedy *remedy, gpointer user_data);

  /* What only the rule need know: the sentinel holds a job that an earlier guard had paused, or no
   * longer holds one that its user has paused by hand. */
  void (*noted) (const SpwRemedy *remedy, gpointer user_data);

  /* A job is left paused, since no sentinel holds it any more. */
  void (*stranded) (const SpwRemedy *remedy, gpointer user_data);
} SpwSentinelClientCallbacks;

typedef struct _SpwSentinelClient SpwSentinelClient;

/* Returns: (transfer full) */
SpwSentinelClient *spw_sentinel_client_new (const SpwSentinelClientCallbacks *callbacks,
                                            gboolean may_freeze,
                                            gpointer user_data);
void spw_sentinel_client_free (SpwSentinelClient *self);

gboolean spw_sentinel_client_works (SpwSentinelClient *self);
void spw_sentinel_client_drain (SpwSentinelClient *self);
void spw_sentinel_client_pause (SpwSentinelClient *self, const SpwRemedy *remedy);
void spw_sentinel_client_resume (SpwSentinelClient *self, const SpwRemedy *remedy);
void spw_sentinel_client_arm (SpwSentinelClient *self,
                              const SpwGuardDecision *decision,
                              const SpwSnapshot *snapshot);
void spw_sentinel_client_disarm (SpwSentinelClient *self);

/* Returns: (transfer none) (nullable) */
const char *spw_sentinel_client_get_problem (SpwSentinelClient *self);
