/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Preloaded, it makes a second pass with each sample and takes the pause between samples away. The
 * number of samples so far is the size of the file that STAND_IN_SCRIPT names. */

#include <dlfcn.h>
#include <glib.h>
#include <sys/timerfd.h>

static int n_samples;

/* The probe calls it once for each sample, and just before it reads the boot time. */
GDateTime *
g_date_time_new_now_utc (void)
{
  int count = g_atomic_int_add (&n_samples, 1) + 1;

  if (count % 10 == 0 && truncate (g_getenv ("STAND_IN_SCRIPT"), count) != 0)
    abort ();

  return g_date_time_new_from_unix_utc (1800000000 + count);
}

int
clock_gettime (clockid_t clock, struct timespec *time)
{
  static int (*real) (clockid_t, struct timespec *);

  if (real == NULL)
    real = dlsym (RTLD_NEXT, "clock_gettime");
  if (clock != CLOCK_BOOTTIME)
    return real (clock, time);

  *time = (struct timespec){ g_atomic_int_get (&n_samples) };
  return 0;
}

int
timerfd_settime (int fd, int flags, const struct itimerspec *time, struct itimerspec *old)
{
  int (*real) (int, int, const struct itimerspec *, struct itimerspec *) =
      dlsym (RTLD_NEXT, "timerfd_settime");

  return real (fd, flags, &(struct itimerspec){ .it_value.tv_nsec = 1000000 }, old);
}
