/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lets an idle GPU fall asleep. Most reads restart its autosuspend timer, so checking that it is
 * awake is not enough: polling each second would keep it awake for ever. */

#pragma once

#include "probe/spw-gpu.h"

typedef struct
{
  gboolean asleep;
  gboolean may_sleep;
  gint64 delay_us; /* how long it must be left alone first */
} SpwPower;

/* What a driver adds to sysfs's word that a GPU may sleep. */
typedef enum
{
  SPW_SLEEP_AS_TOLD,
  SPW_SLEEP_NEVER,
  SPW_SLEEP_UNTIMED, /* it can, after a time that the driver does not publish */
} SpwSleepAbility;

typedef enum
{
  SPW_ACCESS_NONE,  /* nothing that wakes the GPU or restarts its timer, not even close() */
  SPW_ACCESS_BRIEF, /* read, then close every node and shut every library down */
  SPW_ACCESS_FREE,
} SpwAccess;

/* Starts zeroed. */
typedef struct
{
  gboolean saw_work;
  gboolean expects_work; /* as in SpwReading */
  SpwSleepAbility ability;
  gboolean has_read;
  gint64 alert_until_us;
  gint64 quiet_until_us;
  guint n_vain_pauses; /* in a row: those after which the GPU was still awake */
} SpwPacer;

SpwPower spw_power_read (const SpwGpu *gpu);

SpwAccess
spw_pacer_decide (SpwPacer *self, const SpwPower *power, gboolean is_reading, gint64 now_us);
