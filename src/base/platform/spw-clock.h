/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The time that samples are stamped with and paced by. The soak passes in a faster clock. */

#pragma once

#include <glib.h>

typedef struct
{
  /* Returns: (transfer full): the time in UTC. It also sets the time since boot. */
  GDateTime *(*read) (double *boottime_s);
  double speed; /* the pause between samples is their interval over this */
} SpwClock;

extern const SpwClock spw_system_clock;
