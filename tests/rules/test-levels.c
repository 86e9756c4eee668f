/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/wording/spw-phrases.h"
#include "support/spw-timeline.h"

#define assert_level(t, expected)                                                                  \
  g_assert_cmpstr (spw_level_to_string ((t)->verdict.level), ==, expected)

static void
test_defaults_follow_capacity (Timeline *t, gconstpointer data)
{
  timeline_pass (t, 1);
  g_assert_cmpint (t->verdict.low, ==, GIB (2.5));
  g_assert_cmpint (t->verdict.critical, ==, GIB (1.5));

  t->vram_total = MIB (4000);
  timeline_hold (t, GIB (1), 1);
  g_assert_cmpint (t->verdict.low, ==, MIB (640));
  g_assert_cmpint (t->verdict.critical, ==, MIB (400));
  assert_level (t, "ok");
}

static void
test_first_sample_is_judged_alone (Timeline *t, gconstpointer data)
{
  timeline_hold (t, GIB (2), 1);
  assert_level (t, "low");
  g_assert_true (t->verdict.notify);
}

static void
test_low_waits_and_critical_does_not (Timeline *t, gconstpointer data)
{
  timeline_pass (t, 1);
  timeline_hold (t, GIB (2), 2);
  assert_level (t, "ok");
  timeline_pass (t, 1);
  assert_level (t, "low");
  timeline_hold (t, GIB (1.5), 1);
  assert_level (t, "low");
  timeline_hold (t, GIB (1.5) - 1, 1);
  assert_level (t, "critical");
  g_assert_cmpuint (t->n_notices, ==, 2);
}

static void
test_a_level_ends_well_clear_and_later (Timeline *t, gconstpointer data)
{
  timeline_hold (t, GIB (1), 1);
  timeline_hold (t, GIB (1.5) + MIB (255), 60);
  assert_level (t, "critical");
  timeline_hold (t, GIB (1.5) + MIB (256), 5);
  assert_level (t, "critical");
  timeline_pass (t, 1);
  assert_level (t, "low");
  timeline_hold (t, GIB (8), 5);
  assert_level (t, "low");
  timeline_pass (t, 1);
  assert_level (t, "ok");
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_a_small_card_has_a_small_margin (Timeline *t, gconstpointer data)
{
  t->vram_total = MIB (2000);
  timeline_hold (t, MIB (300), 1);
  timeline_hold (t, MIB (320 + 59), 10);
  assert_level (t, "low");
  timeline_hold (t, MIB (320 + 60), 6);
  assert_level (t, "ok");
}

static void
test_hovering_for_an_hour_notifies_once (Timeline *t, gconstpointer data)
{
  for (guint i = 0; i < 450; i++)
    {
      timeline_hold (t, GIB (2.5) - MIB (50), 4);
      timeline_hold (t, GIB (2.5) + MIB (50), 5);
    }
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_swapping_models_notifies_once (Timeline *t, gconstpointer data)
{
  for (guint i = 0; i < 10; i++)
    {
      t->actors[0] = (Actor){ "llama-server", i % 2 ? "qwen" : "gemma", GIB (14) };
      timeline_hold (t, GIB (1), 60);
      t->actors[0].name = NULL;
      timeline_hold (t, GIB (15), 20);
      assert_level (t, "ok");
    }
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_worse_or_another_program_or_an_hour_is_news (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "game", .vram = GIB (13) };
  timeline_hold (t, GIB (2), 10);
  timeline_hold (t, GIB (9), 10);
  timeline_hold (t, GIB (1), 10);
  g_assert_cmpuint (t->n_notices, ==, 2);

  timeline_hold (t, GIB (9), 10);
  timeline_hold (t, GIB (1), 4000);
  g_assert_cmpuint (t->n_notices, ==, 2);

  timeline_hold (t, GIB (9), 10);
  timeline_hold (t, GIB (2), 10);
  g_assert_cmpuint (t->n_notices, ==, 3);

  timeline_hold (t, GIB (9), 10);
  t->actors[0].name = "blender";
  timeline_hold (t, GIB (2), 10);
  g_assert_cmpuint (t->n_notices, ==, 4);
}

static void
test_an_episode_rides_out_a_bad_reading (Timeline *t, gconstpointer data)
{
  timeline_hold (t, GIB (1), 3);
  timeline_hold (t, SPW_UNKNOWN, 2);
  assert_level (t, "unknown");
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_CRITICAL);
  timeline_hold (t, GIB (1), 3);
  g_assert_cmpuint (t->n_notices, ==, 1);

  timeline_hold (t, SPW_UNKNOWN, 6);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_NONE);
}

static void
test_a_gap_counts_for_nothing (Timeline *t, gconstpointer data)
{
  timeline_pass (t, 1);
  timeline_hold (t, GIB (2), 1);
  t->now_s += 8 * 3600;
  timeline_pass (t, 1);
  assert_level (t, "ok");
}

static void
test_new_thresholds_apply_at_once (Timeline *t, gconstpointer data)
{
  timeline_pass (t, 3);
  t->policy->override.low = (SpwSize){ SPW_SIZE_PERCENT, 75 };
  timeline_pass (t, 1);
  assert_level (t, "low");

  t->policy->override.low = (SpwSize){ SPW_SIZE_BYTES, MIB (512) };
  timeline_hold (t, GIB (1), 1);
  assert_level (t, "ok");
  g_assert_cmpint (t->verdict.critical, ==, MIB (512));
}

static void
test_a_full_carve_out_is_normal (Timeline *t, gconstpointer data)
{
  t->integrated = TRUE;
  t->vram_total = GIB (2);
  t->gtt_total = GIB (124);
  t->hidden_gtt = GIB (40);
  timeline_hold (t, MIB (20), 120);
  assert_level (t, "ok");
  g_assert_cmpuint (t->n_notices + t->n_spilling, ==, 0);
}

static void
test_a_big_compile_beside_an_unused_igpu (Timeline *t, gconstpointer data)
{
  t->integrated = TRUE;
  t->vram_total = MIB (512);
  t->hidden_gtt = MIB (300);
  t->ram_available = MIB (400);
  timeline_hold (t, MIB (100), 120);
  g_assert_cmpuint (t->n_notices + t->n_spilling, ==, 0);
  g_assert_true (t->verdict.hardly_used);

  t->hidden_gtt = GIB (20);
  timeline_pass (t, 1);
  assert_level (t, "critical");
}

static void
test_use_is_told_of_both_pools_where_the_room_is_in_the_smaller (Timeline *t, gconstpointer data)
{
  t->integrated = TRUE;
  t->vram_total = GIB (64);
  t->hidden_gtt = GIB (10);
  timeline_hold (t, GIB (40), 1);
  assert_text (spw_describe_used (t->snapshot->devices->pdata[0]), "24.0 of 64.0\u202fGiB used");

  timeline_hold (t, 0, 1);
  assert_text (spw_describe_used (t->snapshot->devices->pdata[0]),
               "74.0\u202fGiB used in both pools");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  timeline_add_test ("/levels/defaults-follow-capacity", test_defaults_follow_capacity);
  timeline_add_test ("/levels/first-sample-is-judged-alone", test_first_sample_is_judged_alone);
  timeline_add_test ("/levels/low-waits-and-critical-does-not",
                     test_low_waits_and_critical_does_not);
  timeline_add_test ("/levels/a-level-ends-well-clear-and-later",
                     test_a_level_ends_well_clear_and_later);
  timeline_add_test ("/levels/a-small-card-has-a-small-margin",
                     test_a_small_card_has_a_small_margin);
  timeline_add_test ("/levels/hovering-for-an-hour-notifies-once",
                     test_hovering_for_an_hour_notifies_once);
  timeline_add_test ("/levels/swapping-models-notifies-once", test_swapping_models_notifies_once);
  timeline_add_test ("/levels/worse-or-another-program-or-an-hour-is-news",
                     test_worse_or_another_program_or_an_hour_is_news);
  timeline_add_test ("/levels/an-episode-rides-out-a-bad-reading",
                     test_an_episode_rides_out_a_bad_reading);
  timeline_add_test ("/levels/a-gap-counts-for-nothing", test_a_gap_counts_for_nothing);
  timeline_add_test ("/levels/new-thresholds-apply-at-once", test_new_thresholds_apply_at_once);
  timeline_add_test ("/levels/a-full-carve-out-is-normal", test_a_full_carve_out_is_normal);
  timeline_add_test ("/levels/a-big-compile-beside-an-unused-igpu",
                     test_a_big_compile_beside_an_unused_igpu);
  timeline_add_test ("/levels/use-is-told-of-both-pools-where-the-room-is-in-the-smaller",
                     test_use_is_told_of_both_pools_where_the_room_is_in_the_smaller);

  return g_test_run ();
}
