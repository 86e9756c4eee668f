/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/platform/spw-clock.h"

#include <time.h>

static GDateTime *
read_system_clock (double *boottime_s)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  *boottime_s = (double) now.tv_sec + (double) now.tv_nsec / 1e9;
  return g_date_time_new_now_utc ();
}

const SpwClock spw_system_clock = { .read = read_system_clock, .speed = 1 };
