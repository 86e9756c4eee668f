/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"
#include "support/spw-timeline.h"

#define assert_trouble(t, expected)                                                                \
  assert_text (                                                                                    \
      spw_describe_trouble ((t)->snapshot, (t)->snapshot->devices->pdata[0], &(t)->verdict),       \
      expected)

static void
test_a_steady_leak_is_forecast (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "model", .vram = GIB (5) };
  t->actors[1] = (Actor){ "leak", .vram = MIB (100) };
  timeline_hold (t, MIB (10000), 100);

  timeline_grow (t, 1, MIB (100), 16);
  for (guint left_s = 84; left_s > 30; left_s--)
    {
      g_assert_cmpfloat_with_epsilon (t->verdict.full_in_s, left_s, 0.2 * left_s);
      if (left_s == 41)
        assert_trouble (t, "Full in about 40 s: leak is growing.");
      timeline_grow (t, 1, MIB (100), 1);
    }
}

static void
test_a_leak_in_steps_under_noise_is_forecast (Timeline *t, gconstpointer data)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  guint n_forecasts = 0;

  for (int second = 0; second < 300; second++)
    {
      double left_s = 10000 / 20.0 - second;

      timeline_hold (t, MIB (10000 - (second - second % 5) * 20 + g_rand_int_range (rand, -30, 30)),
                     1);
      if (second < 60)
        continue;

      n_forecasts += !isnan (t->verdict.full_in_s);
      g_assert_false (fabs (t->verdict.full_in_s - left_s) > 0.2 * left_s);
    }
  g_assert_cmpuint (n_forecasts, ==, 240);
}

static void
test_a_burst_is_no_trend (Timeline *t, gconstpointer data)
{
  for (guint length_s = 1; length_s <= 10; length_s++)
    {
      t->actors[0] = (Actor){ "model" };
      timeline_hold (t, GIB (15), 100);
      for (guint second = 0; second < 100; second++)
        {
          timeline_grow (t, 0, second < length_s ? GIB (9) / length_s : 0, 1);
          assert_trouble (t, NULL);
        }
    }
}

static void
test_a_forecast_ends_with_the_climb (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "model" };
  timeline_grow (t, 0, MIB (200), 20);
  g_assert_false (isnan (t->verdict.full_in_s));
  timeline_pass (t, 4);
  g_assert_true (isnan (t->verdict.full_in_s));
}

static double
get_change (Timeline *t, guint index)
{
  return spw_device_verdict_get_change (&t->verdict, &(SpwProcessSample){ .index = index });
}

static void
test_change_is_over_the_last_minute (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "old", .vram = GIB (5) };
  timeline_pass (t, 1);
  g_assert_true (isnan (get_change (t, 0)));

  t->actors[0].vram = GIB (4);
  t->actors[1] = (Actor){ "new", .vram = GIB (2) };
  timeline_pass (t, 60);
  g_assert_cmpfloat (get_change (t, 0), ==, (double) -GIB (1));
  g_assert_cmpfloat (get_change (t, 1), ==, (double) GIB (2));
  timeline_pass (t, 1);
  g_assert_cmpfloat (get_change (t, 1), ==, 0);
}

static void
test_gtt_counts_from_the_load_of_the_top_holder (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "shell", .vram = GIB (1), .gtt = GIB (2) };
  timeline_pass (t, 5);
  t->actors[0].gtt = GIB (3);
  t->actors[1] = (Actor){ "qwen", .vram = MIB (10) };
  timeline_pass (t, 5);
  g_assert_null (spw_describe_gtt_move (t->snapshot->devices->pdata[0], &t->verdict));

  t->actors[1] = (Actor){ "qwen", .vram = GIB (9), .spilled = MIB (300) };
  timeline_pass (t, 500);
  assert_text (spw_describe_gtt_move (t->snapshot->devices->pdata[0], &t->verdict),
               "+300\u202fMiB since qwen loaded");
}

static void
test_a_compile_beside_an_unused_igpu_is_no_trend (Timeline *t, gconstpointer data)
{
  t->integrated = TRUE;
  t->vram_total = MIB (512);
  for (t->ram_available = GIB (30); t->ram_available > 0; t->ram_available -= GIB (1))
    {
      timeline_hold (t, MIB (100), 1);
      assert_trouble (t, NULL);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  timeline_add_test ("/trend/a-steady-leak-is-forecast", test_a_steady_leak_is_forecast);
  timeline_add_test ("/trend/a-leak-in-steps-under-noise-is-forecast",
                     test_a_leak_in_steps_under_noise_is_forecast);
  timeline_add_test ("/trend/a-burst-is-no-trend", test_a_burst_is_no_trend);
  timeline_add_test ("/trend/a-forecast-ends-with-the-climb", test_a_forecast_ends_with_the_climb);
  timeline_add_test ("/trend/change-is-over-the-last-minute", test_change_is_over_the_last_minute);
  timeline_add_test ("/trend/gtt-counts-from-the-load-of-the-top-holder",
                     test_gtt_counts_from_the_load_of_the_top_holder);
  timeline_add_test ("/trend/a-compile-beside-an-unused-igpu-is-no-trend",
                     test_a_compile_beside_an_unused_igpu_is_no_trend);

  return g_test_run ();
}
