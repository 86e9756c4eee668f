/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The pauses that let an idle GPU fall asleep, at a sample a second. */

#include "probe/spw-sleep.h"

typedef struct
{
  SpwPacer pacer;
  SpwPower power;
  gint64 now_s;
} Gpu;

static void
set_up (Gpu *gpu, gconstpointer ability)
{
  *gpu = (Gpu){ .pacer.ability = GPOINTER_TO_INT (ability),
                .power = { .may_sleep = TRUE, .delay_us = 10 * G_TIME_SPAN_SECOND },
                .now_s = 1000 };
}

static SpwAccess
sample (Gpu *gpu, gboolean is_reading)
{
  return spw_pacer_decide (&gpu->pacer, &gpu->power, is_reading, ++gpu->now_s * G_USEC_PER_SEC);
}

/* Samples up to the end of the next pause, and returns the seconds between the reads around it. */
static int
measure_pause (Gpu *gpu)
{
  int seconds = 2;

  while (sample (gpu, FALSE) != SPW_ACCESS_NONE)
    continue;
  while (sample (gpu, FALSE) == SPW_ACCESS_NONE)
    seconds++;

  return seconds;
}

static void
test_pauses_stay_where_the_delay_is_told (Gpu *gpu, gconstpointer data)
{
  for (guint i = 0; i < 4; i++)
    g_assert_cmpint (measure_pause (gpu), ==, 12);
}

static void
test_pauses_grow_until_sleep_or_work (Gpu *gpu, gconstpointer data)
{
  static const int lengths[] = { 12, 24, 48, 60, 60 };

  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++)
    g_assert_cmpint (measure_pause (gpu), ==, lengths[i]);

  gpu->power.asleep = TRUE;
  g_assert_cmpint (sample (gpu, FALSE), ==, SPW_ACCESS_NONE);
  gpu->power.asleep = FALSE;
  g_assert_cmpint (measure_pause (gpu), ==, 12);
  g_assert_cmpint (measure_pause (gpu), ==, 24);

  gpu->pacer.saw_work = TRUE;
  g_assert_cmpint (sample (gpu, FALSE), ==, SPW_ACCESS_FREE);
  gpu->pacer.saw_work = FALSE;
  g_assert_cmpint (measure_pause (gpu), ==, 12);
}

static void
test_a_slow_read_does_not_eat_the_pause (Gpu *gpu, gconstpointer data)
{
  measure_pause (gpu);
  for (guint i = 0; i < 5; i++)
    g_assert_cmpint (sample (gpu, TRUE), ==, SPW_ACCESS_NONE);
  g_assert_cmpint (measure_pause (gpu), ==, 12);
}

static void
test_no_pause_begins_before_the_gpu_is_closed (Gpu *gpu, gconstpointer data)
{
  for (guint i = 0; i < 5; i++)
    g_assert_cmpint (sample (gpu, i > 0), ==, SPW_ACCESS_BRIEF);
  g_assert_cmpint (sample (gpu, FALSE), ==, SPW_ACCESS_BRIEF);
  g_assert_cmpint (sample (gpu, FALSE), ==, SPW_ACCESS_NONE);
}

static void
add (const char *path, SpwSleepAbility ability, void (*test) (Gpu *gpu, gconstpointer data))
{
  g_test_add (path, Gpu, GINT_TO_POINTER (ability), set_up, test, NULL);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  add ("/pacer/pauses-stay-where-the-delay-is-told", SPW_SLEEP_AS_TOLD,
       test_pauses_stay_where_the_delay_is_told);
  add ("/pacer/pauses-grow-until-sleep-or-work", SPW_SLEEP_UNTIMED,
       test_pauses_grow_until_sleep_or_work);
  add ("/pacer/a-slow-read-does-not-eat-the-pause", SPW_SLEEP_AS_TOLD,
       test_a_slow_read_does_not_eat_the_pause);
  add ("/pacer/no-pause-begins-before-the-gpu-is-closed", SPW_SLEEP_AS_TOLD,
       test_no_pause_begins_before_the_gpu_is_closed);

  return g_test_run ();
}
