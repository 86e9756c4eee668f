/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl on a clock that gains a second with each sample, and hardly pauses between them. The
 * number of samples so far is the size of the file that FAST_CTL_COUNTER names. */

#include <stdlib.h>
#include <unistd.h>

#include "cli/spw-dispatch.h"

static GDateTime *
read_clock (double *boottime_s)
{
  static int n_samples;
  int count = g_atomic_int_add (&n_samples, 1) + 1;
  g_autoptr (GDateTime) now = spw_system_clock.read (boottime_s);

  if (count % 10 == 0 && truncate (g_getenv ("FAST_CTL_COUNTER"), count) != 0)
    abort ();

  *boottime_s += count;
  return g_date_time_add_seconds (now, count);
}

int
main (int argc, char **argv)
{
  static const SpwClock clock = { .read = read_clock, .speed = 1000 };

  return spw_dispatch (argv, &clock);
}
