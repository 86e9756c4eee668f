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
} SpwBrakeCallbacks;

typedef struct _SpwBrake SpwBrake;

/* Returns: (transfer full) */
SpwBrake *spw_brake_new (const SpwBrakeCallbacks *callbacks, gpointer user_data);
void spw_brake_free (SpwBrake *self);

gboolean spw_brake_works (SpwBrake *self);
void spw_brake_pause (SpwBrake *self, const SpwRemedy *remedy);
void spw_brake_arm (SpwBrake *self,
                    const SpwRemedy *target,
                    const SpwSnapshot *snapshot,
                    gboolean may_end);

/* Returns: (transfer none) (nullable) */
const char *spw_brake_get_problem (SpwBrake *self);
