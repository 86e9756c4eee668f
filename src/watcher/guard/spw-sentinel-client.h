/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Pauses and ends processes for the guard, always through a sentinel, so that nothing stays paused
 * however Spillway ends. It starts another sentinel if that one is killed. */

#pragma once

#include "snapshot/spw-remedy.h"

typedef struct
{
  /* A pause that was not ordered, an end or a resume; with no kind, a failure with its reason. */
  void (*happened) (const SpwRemedy *remedy, gpointer user_data);

  /* The same for a pause that was ordered. */
  void (*obeyed) (const SpwRemedy *remedy, gpointer user_data);

  /* A process is left paused, since there is no sentinel any more. */
  void (*stranded) (const SpwRemedy *remedy, gpointer user_data);
} SpwSentinelClientCallbacks;

typedef struct _SpwSentinelClient SpwSentinelClient;

/* Returns: (transfer full) */
SpwSentinelClient *spw_sentinel_client_new (const SpwSentinelClientCallbacks *callbacks,
                                            gpointer user_data);
void spw_sentinel_client_free (SpwSentinelClient *self);

gboolean spw_sentinel_client_works (SpwSentinelClient *self);
void spw_sentinel_client_pause (SpwSentinelClient *self, const SpwRemedy *remedy);
void spw_sentinel_client_arm (SpwSentinelClient *self,
                              const SpwRemedy *target,
                              const SpwSnapshot *snapshot,
                              gboolean may_end);

/* Returns: (transfer none) (nullable) */
const char *spw_sentinel_client_get_problem (SpwSentinelClient *self);
