/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-change-filter.h"
#include "support/spw-timeline.h"

/* Returns how many of the next samples are news. */
static guint
count_news (Timeline *t, SpwChangeFilter *rule, guint n_samples)
{
  guint count = 0;

  for (guint i = 0; i < n_samples; i++)
    {
      timeline_pass (t, 1);
      count += spw_change_filter_update (rule, t->snapshot, t->whole_verdict);
    }

  return count;
}

static void
test_calm_is_told_seldom_but_told (Timeline *t, gconstpointer data)
{
  SpwChangeFilter rule = { 0 };

  g_assert_cmpuint (count_news (t, &rule, 1), ==, 1);
  t->free -= MIB (63);
  g_assert_cmpuint (count_news (t, &rule, 4), ==, 0);
  g_assert_cmpuint (count_news (t, &rule, 1), ==, 1);

  t->interval_s = 0.1;
  g_assert_cmpuint (count_news (t, &rule, 50), ==, 10);
  t->interval_s = 5;
  g_assert_cmpuint (count_news (t, &rule, 10), >=, 9);
  spw_change_filter_clear (&rule);
}

static void
test_what_a_panel_shows_is_told_at_once (Timeline *t, gconstpointer data)
{
  SpwChangeFilter rule = { 0 };

  count_news (t, &rule, 1);
  t->free -= MIB (64);
  g_assert_cmpuint (count_news (t, &rule, 1), ==, 1);
  t->actors[0] = (Actor){ "game", .vram = MIB (1) };
  g_assert_cmpuint (count_news (t, &rule, 1), ==, 1);
  t->actors[0].is_paused = TRUE;
  g_assert_cmpuint (count_news (t, &rule, 1), ==, 1);
  t->state = SPW_STATE_STALLED;
  g_assert_cmpuint (count_news (t, &rule, 1), ==, 1);

  t->state = SPW_STATE_ACTIVE;
  t->free = GIB (1);
  g_assert_cmpuint (count_news (t, &rule, 20), ==, 20);
  spw_change_filter_clear (&rule);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  timeline_add_test ("/change-filter/calm-is-told-seldom-but-told",
                     test_calm_is_told_seldom_but_told);
  timeline_add_test ("/change-filter/what-a-panel-shows-is-told-at-once",
                     test_what_a_panel_shows_is_told_at_once);

  return g_test_run ();
}
