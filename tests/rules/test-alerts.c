/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/wording/spw-notice-phrases.h"
#include "support/spw-timeline.h"

static void
test_an_expected_app_silences_levels_but_not_spill (Timeline *t, gconstpointer data)
{
  spw_words_add (&t->policy->expected_programs, "game");
  t->actors[0] = (Actor){ "game", .vram = GIB (14) };
  timeline_hold (t, GIB (1), 30);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_CRITICAL);
  g_assert_cmpuint (t->n_notices, ==, 0);

  for (guint i = 0; i < 6; i++)
    {
      t->actors[0].spilled = i % 2 ? 0 : GIB (1);
      timeline_pass (t, 10);
    }
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_only_while_it_is_the_top_holder (Timeline *t, gconstpointer data)
{
  spw_words_add (&t->policy->expected_programs, "game");
  t->actors[0] = (Actor){ "game", .vram = GIB (7) };
  timeline_hold (t, GIB (1), 5);
  t->actors[1] = (Actor){ "other", .vram = GIB (8) };
  timeline_pass (t, 1);
  g_assert_true (t->verdict.notify);
}

static void
test_each_kind_can_be_turned_off (Timeline *t, gconstpointer data)
{
  t->policy->ignores[SPW_SEVERITY_LOW] = t->policy->ignores[SPW_SEVERITY_SPILL] = TRUE;
  timeline_hold (t, GIB (2), 10);
  g_assert_cmpuint (t->n_notices, ==, 0);

  t->actors[0] = (Actor){ "game", .vram = GIB (14), .spilled = GIB (1) };
  timeline_hold (t, GIB (1), 10);
  g_assert_cmpint (t->verdict.alert, ==, SPW_SEVERITY_CRITICAL);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_what_outlasts_a_mute_is_told (Timeline *t, gconstpointer data)
{
  t->policy->muted = TRUE;
  t->actors[0] = (Actor){ "game", .vram = GIB (14), .spilled = GIB (1) };
  timeline_hold (t, GIB (1), 3600);
  g_assert_cmpuint (t->n_notices, ==, 0);

  t->policy->muted = FALSE;
  timeline_pass (t, 60);
  g_assert_cmpuint (t->n_notices, ==, 1);

  spw_words_add (&t->policy->muted_gpus, "gpu");
  timeline_pass (t, 1);
  g_assert_cmpint (t->verdict.alert, ==, SPW_SEVERITY_NONE);
}

static void
change_something (Timeline *t, GRand *rand)
{
  static const char *const names[] = { NULL, "a", "b" };
  Actor *actor = &t->actors[g_rand_int_range (rand, 0, N_ACTORS)];
  int choice = g_rand_int_range (rand, 0, 100);

  if (choice < 12)
    t->free = MIB (g_rand_int_range (rand, 0, 8000));
  else if (choice < 18)
    *actor = (Actor){ names[g_rand_int_range (rand, 0, 3)],
                      .vram = MIB (g_rand_int_range (rand, 0, 4000)),
                      .spilled = MIB (g_rand_int_range (rand, 0, 300)),
                      .busy_percent = g_rand_int_range (rand, 0, 20) };
  else if (choice < 21)
    t->hidden_gtt = MIB (g_rand_int_range (rand, 0, 1000));
  else if (choice == 21)
    t->free = SPW_UNKNOWN;
  else if (choice == 22)
    t->now_s += g_rand_int_range (rand, -100, 5000);
  else if (choice == 23)
    t->state = g_rand_int_range (rand, SPW_STATE_ACTIVE, SPW_STATE_LOST + 1);
  else if (choice == 24)
    t->policy->muted = !t->policy->muted;
  t->is_unplugged = choice == 25;
}

static void
test_episodes_alternate_whatever_happens (Timeline *t, gconstpointer data)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2026);
  gboolean is_open = FALSE;
  guint n_episodes = 0, n_told = 0;

  for (guint step = 0; step < 100000; step++)
    {
      change_something (t, rand);
      timeline_pass (t, 1);

      for (guint i = 0; i < t->whole_verdict->events->len; i++)
        {
          SpwEventKind kind = g_array_index (t->whole_verdict->events, SpwEpisodeEvent, i).kind;

          if (kind == SPW_EVENT_FORECAST)
            continue;

          g_assert_cmpint (kind == SPW_EVENT_BEGIN, !=, is_open);
          if (kind == SPW_EVENT_WORSEN)
            continue;

          is_open = !is_open;
          n_episodes += is_open;
          n_told = 0;
        }

      n_told = t->policy->muted ? 0 : n_told + (t->verdict.notify && !t->verdict.is_filling);
      g_assert_cmpint (is_open, ==, t->verdict.severity != SPW_SEVERITY_NONE);
      g_assert_cmpuint (n_told, <=, is_open ? SPW_SEVERITY_SPILL : 0);
    }
  g_assert_cmpuint (n_episodes, >, 1000);
}

/* Holds @free_gib for @seconds, and returns how often the episode worsened meanwhile. */
static guint
count_worsenings (Timeline *t, double free_gib, guint seconds)
{
  guint count = 0;

  for (guint i = 0; i < seconds; i++)
    {
      const GArray *events;

      timeline_hold (t, GIB (free_gib), 1);
      events = t->whole_verdict->events;
      count +=
          events->len > 0 && g_array_index (events, SpwEpisodeEvent, 0).kind == SPW_EVENT_WORSEN;
    }

  return count;
}

static void
test_an_episode_worsens_again_only_after_a_while (Timeline *t, gconstpointer data)
{
  g_assert_cmpuint (count_worsenings (t, 2, 5), ==, 0);
  g_assert_cmpuint (count_worsenings (t, 1, 60), ==, 1);
  g_assert_cmpuint (count_worsenings (t, 2, 15), ==, 0);
  g_assert_cmpuint (count_worsenings (t, 1, 5), ==, 0);
  g_assert_cmpuint (count_worsenings (t, 2, 40), ==, 0);
  g_assert_cmpuint (count_worsenings (t, 1, 5), ==, 1);
}

static void
test_a_later_spill_in_the_same_episode_is_news (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "model", .vram = GIB (13), .spilled = GIB (1) };
  timeline_hold (t, GIB (2), 5);
  t->actors[0].spilled = 0;
  timeline_pass (t, 31);
  t->actors[0].spilled = GIB (3);
  timeline_pass (t, 5);
  g_assert_cmpuint (t->n_notices, ==, 2);
}

static void
test_a_hang_is_no_recovery (Timeline *t, gconstpointer data)
{
  timeline_hold (t, GIB (1), 1);
  t->state = SPW_STATE_STALLED;
  timeline_hold (t, SPW_UNKNOWN, 600);
  g_assert_cmpint (t->verdict.alert, ==, SPW_SEVERITY_CRITICAL);
}

static void
test_a_game_fills_the_gpu_in_silence (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "tide", .is_game = TRUE };
  timeline_pass (t, 5);
  timeline_grow (t, 0, MIB (500), 20);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_CRITICAL);
  g_assert_cmpint (t->verdict.offer.kind, ==, SPW_REMEDY_NONE);
  timeline_pass (t, 120);

  t->actors[0].name = NULL;
  timeline_pass (t, 1);
  timeline_hold (t, GIB (10), 30);
  g_assert_cmpuint (t->n_notices + t->n_game_reports, ==, 0);

  t->actors[1] = (Actor){ "blender", .vram = GIB (9) };
  timeline_hold (t, GIB (1), 1);
  g_assert_true (t->verdict.notify);
}

static void
test_a_small_game_silences_nobody (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "chess", .vram = MIB (300), .is_game = TRUE };
  timeline_pass (t, 5);
  t->actors[1] = (Actor){ "blender", .vram = GIB (9) };
  timeline_hold (t, GIB (1), 1);
  g_assert_true (t->verdict.notify);
}

static void
test_a_game_is_blamed_until_others_grow (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "chess", .is_game = TRUE };
  t->actors[1] = (Actor){ "blender", .vram = GIB (12) };
  timeline_hold (t, GIB (3), 120);
  timeline_grow (t, 0, MIB (500), 2);
  timeline_pass (t, 300);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_LOW);
  g_assert_cmpuint (t->n_notices, ==, 0);

  /* Too slowly to be a culprit. */
  timeline_grow (t, 1, MIB (1), 300);
  g_assert_null (t->verdict.culprit.process);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_a_game_on_an_integrated_gpu_is_told_of_only_for_ram (Timeline *t, gconstpointer data)
{
  t->integrated = TRUE;
  t->vram_total = MIB (512);
  t->gtt_total = GIB (16);
  t->actors[0] = (Actor){ "tide", .gtt = GIB (15), .is_game = TRUE };
  timeline_hold (t, MIB (20), 60);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_CRITICAL);
  g_assert_cmpuint (t->n_notices, ==, 0);

  t->ram_available = GIB (1);
  timeline_pass (t, 60);
  g_assert_true (spw_device_verdict_is_urgent (&t->verdict));
  g_assert_cmpint (t->verdict.offer.kind, ==, SPW_REMEDY_NONE);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_textures_are_advised_only_for_a_games_own_spill (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "tide", .vram = GIB (12), .is_game = TRUE };
  t->actors[1] = (Actor){ "gnome-shell", .vram = GIB (3) };
  for (guint i = 0; i < 2; i++)
    {
      g_autofree char *warning = NULL;

      t->actors[i].spilled = GIB (1);
      t->actors[1 - i].spilled = 0;
      timeline_hold (t, MIB (100), 20);
      g_assert_cmpint (t->verdict.alert, ==, SPW_SEVERITY_SPILL);
      warning = spw_word_warning (t->snapshot, t->snapshot->devices->pdata[0], &t->verdict, NULL);
      g_assert_cmpint (strstr (warning, "texture") != NULL, ==, t->actors[i].is_game);
    }
}

static void
test_a_games_spill_is_told_once_and_summed_up (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "tide", .vram = GIB (12), .busy_percent = 90, .is_game = TRUE };
  t->actors[1] = (Actor){ "steamwebhelper", .vram = GIB (2) };
  t->actors[2] = (Actor){ "firefox", .vram = MIB (600) };
  for (guint i = 0; i < 6; i++)
    {
      t->actors[0].spilled = i % 2 ? MIB (900 - 100 * i) : 0;
      timeline_hold (t, MIB (100), 60);
    }
  g_assert_cmpuint (t->n_notices, ==, 1);
  g_assert_false (t->verdict.is_ram_at_risk);
  g_assert_cmpstr (t->verdict.offer.process->name, ==, "firefox");

  t->actors[0].name = NULL;
  timeline_hold (t, GIB (12), 4);
  g_assert_cmpint (t->verdict.game_report.spilled, ==, MIB (800));
  g_assert_cmpstr (t->verdict.game_report.rival, ==, "firefox");
  timeline_pass (t, 60);
  g_assert_cmpuint (t->n_game_reports, ==, 1);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_an_expected_game_may_spill_while_ram_lasts (Timeline *t, gconstpointer data)
{
  Actor game = { "tide", .vram = GIB (15), .spilled = GIB (1), .busy_percent = 90,
                 .is_game = TRUE };

  spw_words_add (&t->policy->expected_programs, "tide");
  t->actors[0] = game;
  timeline_hold (t, MIB (100), 60);
  t->actors[0].name = NULL;
  timeline_hold (t, GIB (15), 60);
  g_assert_cmpuint (t->n_notices, ==, 0);

  t->actors[0] = game;
  t->ram_available = GIB (3);
  timeline_hold (t, MIB (100), 1);
  g_assert_true (t->verdict.notify && spw_device_verdict_is_urgent (&t->verdict));
}

static void
test_a_spill_is_urgent_only_while_ram_is_at_risk (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "train", .vram = GIB (16), .spilled = GIB (1) };
  timeline_hold (t, 0, 20);
  g_assert_false (spw_device_verdict_is_urgent (&t->verdict));

  /* It comes well before RAM is short, since the spill is fast. */
  timeline_grow (t, 0, GIB (2), 10);
  g_assert_true (spw_device_verdict_is_urgent (&t->verdict));
  g_assert_cmpuint (t->n_notices, ==, 2);

  timeline_pass (t, 45);
  g_assert_false (spw_device_verdict_is_urgent (&t->verdict));
  g_assert_cmpuint (t->n_notices, ==, 2);
}

static void
test_a_risk_ends_with_its_episode (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "train", .vram = GIB (16), .spilled = GIB (1) };
  timeline_hold (t, 0, 20);
  timeline_grow (t, 0, GIB (2), 10);
  g_assert_true (spw_device_verdict_is_urgent (&t->verdict));

  t->actors[0] = (Actor){ "train", .vram = GIB (1) };
  timeline_hold (t, GIB (15), 12);
  t->actors[0] = (Actor){ "train", .vram = GIB (16), .spilled = MIB (300) };
  timeline_hold (t, 0, 4);
  g_assert_cmpint (t->verdict.alert, ==, SPW_SEVERITY_SPILL);
  g_assert_false (spw_device_verdict_is_urgent (&t->verdict));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  timeline_add_test ("/alerts/an-expected-app-silences-levels-but-not-spill",
                     test_an_expected_app_silences_levels_but_not_spill);
  timeline_add_test ("/alerts/only-while-it-is-the-top-holder",
                     test_only_while_it_is_the_top_holder);
  timeline_add_test ("/alerts/each-kind-can-be-turned-off", test_each_kind_can_be_turned_off);
  timeline_add_test ("/alerts/what-outlasts-a-mute-is-told", test_what_outlasts_a_mute_is_told);
  timeline_add_test ("/alerts/episodes-alternate-whatever-happens",
                     test_episodes_alternate_whatever_happens);
  timeline_add_test ("/alerts/a-later-spill-in-the-same-episode-is-news",
                     test_a_later_spill_in_the_same_episode_is_news);
  timeline_add_test ("/alerts/a-hang-is-no-recovery", test_a_hang_is_no_recovery);
  timeline_add_test ("/alerts/an-episode-worsens-again-only-after-a-while",
                     test_an_episode_worsens_again_only_after_a_while);
  timeline_add_test ("/alerts/a-game-fills-the-gpu-in-silence",
                     test_a_game_fills_the_gpu_in_silence);
  timeline_add_test ("/alerts/a-small-game-silences-nobody", test_a_small_game_silences_nobody);
  timeline_add_test ("/alerts/a-game-is-blamed-until-others-grow",
                     test_a_game_is_blamed_until_others_grow);
  timeline_add_test ("/alerts/a-game-on-an-integrated-gpu-is-told-of-only-for-ram",
                     test_a_game_on_an_integrated_gpu_is_told_of_only_for_ram);
  timeline_add_test ("/alerts/textures-are-advised-only-for-a-games-own-spill",
                     test_textures_are_advised_only_for_a_games_own_spill);
  timeline_add_test ("/alerts/a-games-spill-is-told-once-and-summed-up",
                     test_a_games_spill_is_told_once_and_summed_up);
  timeline_add_test ("/alerts/an-expected-game-may-spill-while-ram-lasts",
                     test_an_expected_game_may_spill_while_ram_lasts);
  timeline_add_test ("/alerts/a-risk-ends-with-its-episode", test_a_risk_ends_with_its_episode);
  timeline_add_test ("/alerts/a-spill-is-urgent-only-while-ram-is-at-risk",
                     test_a_spill_is_urgent_only_while_ram_is_at_risk);

  return g_test_run ();
}
