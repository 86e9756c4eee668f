/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Who is blamed, when a climb is told, and which remedy is offered. */

#include "snapshot/wording/spw-trouble-phrases.h"
#include "support/spw-timeline.h"

#define assert_trouble(t, expected)                                                                \
  assert_text (                                                                                    \
      spw_describe_trouble ((t)->snapshot, (t)->snapshot->devices->pdata[0], &(t)->verdict),       \
      expected)
#define assert_offer(t, expected)                                                                  \
  assert_text (spw_label_offer ((t)->snapshot, &(t)->verdict.offer), expected)

static const char *
name_culprit (Timeline *t)
{
  return t->verdict.culprit.process != NULL ? t->verdict.culprit.process->label : NULL;
}

static void
test_the_grower_is_named_before_the_idle_holder (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "python", "ComfyUI/main.py", GIB (6.8) };
  timeline_hold (t, GIB (7), 100);
  t->actors[1] = (Actor){ "llama-server", "gemma", .kind = "model", .model_state = "loading" };
  timeline_grow (t, 1, GIB (6.3), 1);
  assert_trouble (t, "gemma grew by 6.3\u202fGiB. ComfyUI/main.py holds 6.8\u202fGiB.");
  assert_offer (t, "Unload gemma (6.3\u202fGiB)");

  timeline_pass (t, 60);
  assert_trouble (t, "ComfyUI/main.py holds 6.8\u202fGiB.");
}

static void
test_who_has_spilled_is_not_the_culprit (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "qwen", .vram = GIB (11) };
  timeline_hold (t, GIB (2), 100);
  t->actors[0] = (Actor){ "qwen", .vram = GIB (9.6), .spilled = GIB (1.4) };
  t->actors[1] = (Actor){ "Blender", .vram = GIB (3.1) };
  timeline_hold (t, GIB (0.3), 1);
  assert_trouble (t, "Blender grew by 3.1\u202fGiB. 1.4\u202fGiB of qwen has spilled to RAM.");
}

static void
test_it_takes_a_quarter_of_a_gigabyte (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "a", .vram = GIB (1) };
  timeline_pass (t, 1);
  t->actors[0].gtt = MIB (255);
  timeline_pass (t, 1);
  g_assert_null (name_culprit (t));
  timeline_grow (t, 0, MIB (1), 1);
  g_assert_cmpstr (name_culprit (t), ==, "a");
}

static void
test_a_bystander_is_not_blamed_for_what_cannot_be_seen (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "a", .vram = GIB (1) };
  timeline_pass (t, 1);
  t->free -= GIB (5);
  timeline_grow (t, 0, GIB (1), 1);
  g_assert_null (name_culprit (t));
  g_assert_cmpint (t->verdict.culprit.grew, ==, GIB (5));
}

static void
test_one_that_drops_out_of_sight_has_not_grown (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "a", .vram = GIB (5) };
  timeline_pass (t, 100);
  t->actors[0].name = NULL;
  timeline_pass (t, 5);
  t->actors[0].name = "a";
  timeline_pass (t, 1);
  g_assert_null (name_culprit (t));

  t->actors[0].start_ticks++;
  timeline_pass (t, 1);
  g_assert_cmpstr (name_culprit (t), ==, "a");
}

static void
test_late_samples_do_not_lose_the_culprit (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "a" };
  timeline_grow (t, 0, GIB (1), 3);
  t->now_s += 20;
  timeline_pass (t, 1);
  g_assert_cmpstr (name_culprit (t), ==, "a");
}

static void
test_namesakes_are_told_apart (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "python", "train.py", GIB (9), .kind = "script" };
  t->actors[1] = (Actor){ "python", "train.py", GIB (5), .kind = "script", .uid = 1 };
  timeline_hold (t, GIB (1), 1);
  assert_trouble (t, "train.py (first) holds 9.0\u202fGiB.");

  t->actors[1].uid = 0;
  timeline_pass (t, 1);
  assert_trouble (t, "train.py (PID 100) holds 9.0\u202fGiB.");
}

static void
test_the_offer_is_the_mildest_that_is_enough (Timeline *t, gconstpointer data)
{
  t->actors[0] =
      (Actor){ "python", "finetune.ipynb", GIB (10), .spilled = GIB (2.9), .kind = "script" };
  t->actors[1] =
      (Actor){ "llama-server", "nomic", MIB (400), .kind = "model", .model_state = "loaded" };
  timeline_hold (t, MIB (100), 1);
  assert_offer (t, "End finetune.ipynb (10.0\u202fGiB)…");

  t->actors[1].vram = GIB (5);
  timeline_pass (t, 100);
  assert_offer (t, "Unload nomic (5.0\u202fGiB)");
}

static void
test_nothing_is_offered_against_a_compositor_or_another_user (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "gnome-shell", .vram = GIB (14) };
  timeline_hold (t, GIB (1), 1);
  assert_offer (t, NULL);

  t->actors[0] = (Actor){ "job", .vram = GIB (14), .uid = 1 };
  timeline_pass (t, 1);
  assert_offer (t, NULL);
  assert_trouble (t, "job (second) holds 14.0\u202fGiB.");

  t->is_seen_by_root = TRUE;
  timeline_pass (t, 1);
  assert_offer (t, NULL);
}

static void
test_no_offer_outlives_its_reason (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "ollama", "qwen", GIB (9), .kind = "model", .model_state = "loaded" };
  t->actors[1] = (Actor){ "blender", .vram = GIB (6), .spilled = GIB (1) };
  timeline_hold (t, MIB (200), 100);
  assert_offer (t, "Unload qwen (9.0\u202fGiB)");

  t->actors[0].name = NULL;
  for (guint i = 0; i < 4; i++)
    {
      timeline_hold (t, GIB (8), 1);
      g_assert_cmpint (t->verdict.level, ==, SPW_LEVEL_CRITICAL);
      assert_offer (t, NULL);
    }

  /* Low is no reason to end anything. */
  t->actors[1].spilled = 0;
  timeline_hold (t, GIB (2), 1);
  assert_offer (t, NULL);
}

static void
test_growth_is_one_figure (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "firefox" };
  timeline_hold (t, GIB (1), 1);
  t->actors[0] = (Actor){ "firefox", .vram = MIB (900), .gtt = MIB (226) };
  timeline_pass (t, 1);
  g_assert_cmpfloat (spw_device_verdict_get_change (&t->verdict, t->verdict.culprit.process), ==,
                     (double) t->verdict.culprit.grew);
  assert_trouble (
      t, "firefox grew by 1.1\u202fGiB and holds 900\u202fMiB of VRAM and 226\u202fMiB of RAM.");
}

static void
test_a_fast_load_is_told_two_seconds_ahead (void)
{
  for (guint rate_hz = 1; rate_hz <= 10; rate_hz++)
    {
      Timeline t;

      timeline_init (&t);
      t.vram_total = GIB (24);
      t.interval_s = 1.0 / rate_hz;
      timeline_hold (&t, GIB (17), 5);

      t.actors[0] = (Actor){ "load.py", .kind = "script" };
      while (t.n_forecasts == 0 && t.free > 0)
        timeline_grow (&t, 0, GIB (19) / 8 / rate_hz, 1);

      g_assert_cmpint (t.free, >=, 2 * GIB (19) / 8);
      g_assert_true (t.verdict.notify && t.verdict.is_restless);
      g_assert_cmpint (t.verdict.offer.kind, ==, SPW_REMEDY_PAUSE);
      timeline_grow (&t, 0, GIB (19) / 8 / rate_hz, 3 * rate_hz);
      g_assert_cmpuint (t.n_forecasts, ==, 1);

      timeline_pass (&t, 14 * rate_hz);
      g_assert_false (t.verdict.is_restless);
      timeline_clear (&t);
    }
}

static void
test_a_load_that_settles_with_a_third_free_is_not_told (Timeline *t, gconstpointer data)
{
  t->vram_total = GIB (24);
  for (guint length_s = 1; length_s <= 60; length_s++)
    {
      t->actors[0] = (Actor){ "model" };
      timeline_hold (t, GIB (23), 70);
      timeline_grow (t, 0, GIB (15) / length_s, length_s);
      timeline_pass (t, 10);
    }
  g_assert_cmpuint (t->n_forecasts + t->n_notices, ==, 0);
}

static void
test_a_steady_climb_is_told_once_a_minute_ahead (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "leak" };
  while (t->n_forecasts == 0 && t->free > 0)
    timeline_grow (t, 0, MIB (60), 1);
  g_assert_cmpint (t->free / MIB (60), ==, 59);
  assert_trouble (t, "Full in about 1 min: leak is growing.");

  timeline_grow (t, 0, MIB (60), 60);
  g_assert_cmpuint (t->n_forecasts, ==, 1);
}

static void
test_a_known_size_decides_at_once (Timeline *t, gconstpointer data)
{
  for (guint size = 11; size <= 16; size += 5)
    {
      t->actors[0].name = NULL;
      timeline_hold (t, GIB (15), 70);
      t->actors[0] =
          (Actor){ "llama-server", "m", .model_state = "loading", .model_size = GIB (size) };
      timeline_grow (t, 0, GIB (2), size == 11 ? 6 : 2);
      g_assert_cmpuint (t->n_forecasts, ==, size == 16);
    }
}

static void
test_a_forecast_can_be_turned_off (Timeline *t, gconstpointer data)
{
  t->policy->ignores_forecast = TRUE;
  t->actors[0] = (Actor){ "load" };
  timeline_grow (t, 0, GIB (1), 7);
  g_assert_cmpuint (t->n_forecasts, ==, 1);
  g_assert_cmpuint (t->n_notices, ==, 0);
}

static void
test_a_second_climb_within_the_hour_is_news (Timeline *t, gconstpointer data)
{
  for (guint round = 1; round <= 2; round++)
    {
      t->actors[0] = (Actor){ "job", .vram = GIB (1) };
      timeline_hold (t, GIB (14), 100);
      timeline_grow (t, 0, GIB (13), 1);
      g_assert_cmpuint (t->n_notices, ==, round);
    }
}

static void
test_an_expected_model_silences_no_other (Timeline *t, gconstpointer data)
{
  static const char *const labels[] = { "gemma", "qwen" };

  spw_words_add (&t->policy->expected_programs, "gemma");
  for (guint i = 0; i < G_N_ELEMENTS (labels); i++)
    {
      t->actors[0] = (Actor){ "comfy", .vram = GIB (8) };
      t->actors[1] = (Actor){ "llama-server", labels[i], .kind = "model" };
      timeline_hold (t, GIB (7), 100);
      timeline_grow (t, 1, GIB (6), 1);
      timeline_pass (t, 100);
      g_assert_cmpuint (t->n_notices, ==, i);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  timeline_add_test ("/culprit/the-culprit-is-named-before-the-idle-holder",
                     test_the_grower_is_named_before_the_idle_holder);
  timeline_add_test ("/culprit/who-has-spilled-is-not-the-culprit",
                     test_who_has_spilled_is_not_the_culprit);
  timeline_add_test ("/culprit/it-takes-a-quarter-of-a-gigabyte",
                     test_it_takes_a_quarter_of_a_gigabyte);
  timeline_add_test ("/culprit/a-bystander-is-not-blamed-for-what-cannot-be-seen",
                     test_a_bystander_is_not_blamed_for_what_cannot_be_seen);
  timeline_add_test ("/culprit/one-that-drops-out-of-sight-has-not-grown",
                     test_one_that_drops_out_of_sight_has_not_grown);
  timeline_add_test ("/culprit/late-samples-do-not-lose-the-culprit",
                     test_late_samples_do_not_lose_the_culprit);
  timeline_add_test ("/culprit/namesakes-are-told-apart", test_namesakes_are_told_apart);
  timeline_add_test ("/culprit/the-offer-is-the-mildest-that-is-enough",
                     test_the_offer_is_the_mildest_that_is_enough);
  timeline_add_test ("/culprit/nothing-is-offered-against-a-compositor-or-another-user",
                     test_nothing_is_offered_against_a_compositor_or_another_user);
  timeline_add_test ("/culprit/no-offer-outlives-its-reason", test_no_offer_outlives_its_reason);
  timeline_add_test ("/culprit/growth-is-one-figure", test_growth_is_one_figure);
  g_test_add_func ("/culprit/a-fast-load-is-told-two-seconds-ahead",
                   test_a_fast_load_is_told_two_seconds_ahead);
  timeline_add_test ("/culprit/a-load-that-settles-with-a-third-free-is-not-told",
                     test_a_load_that_settles_with_a_third_free_is_not_told);
  timeline_add_test ("/culprit/a-steady-climb-is-told-once-a-minute-ahead",
                     test_a_steady_climb_is_told_once_a_minute_ahead);
  timeline_add_test ("/culprit/a-known-size-decides-at-once", test_a_known_size_decides_at_once);
  timeline_add_test ("/culprit/a-forecast-can-be-turned-off", test_a_forecast_can_be_turned_off);
  timeline_add_test ("/culprit/a-second-climb-within-the-hour-is-news",
                     test_a_second_climb_within_the_hour_is_news);
  timeline_add_test ("/culprit/an-expected-model-silences-no-other",
                     test_an_expected_model_silences_no_other);

  return g_test_run ();
}
