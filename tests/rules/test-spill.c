/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/wording/spw-trouble-phrases.h"
#include "support/spw-timeline.h"

#define is_spilling(t) ((t)->verdict.spill == SPW_SPILL_SPILLING)

static void
test_an_overflow_is_told_with_the_next_sample (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "llama-server", "qwen", GIB (13) };
  timeline_hold (t, GIB (2), 30);
  t->actors[0].spilled = MIB (255);
  timeline_pass (t, 5);
  g_assert_false (is_spilling (t));

  t->actors[0].spilled = GIB (1.4);
  timeline_pass (t, 1);
  g_assert_true (is_spilling (t) && t->verdict.notify);
  assert_text (spw_describe_trouble (t->snapshot, t->snapshot->devices->pdata[0], &t->verdict),
               "qwen grew by 1.4\u202fGiB. 1.4\u202fGiB of it has spilled to RAM.");
}

static void
test_spill_is_news_every_time (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "game", .vram = GIB (14) };
  for (guint i = 0; i < 3; i++)
    {
      t->actors[0].spilled = GIB (1);
      timeline_hold (t, GIB (1), 10);
      t->actors[0].spilled = 0;
      timeline_hold (t, GIB (9), 10);
    }
  g_assert_cmpuint (t->n_notices, ==, 3);
}

static void
test_a_busy_process_spills_with_vram_nearly_empty (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "model", .vram = GIB (1), .spilled = GIB (5), .busy_percent = 80 };
  timeline_hold (t, GIB (14), 3);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_SUSPECTED);
  timeline_pass (t, 1);
  g_assert_true (is_spilling (t));
  g_assert_cmpint (t->verdict.level, ==, SPW_LEVEL_OK);

  t->actors[0].busy_percent = 0;
  timeline_pass (t, 59);
  g_assert_true (is_spilling (t));
  timeline_pass (t, 1);
  g_assert_false (is_spilling (t));
}

static void
test_spill_that_is_freed_does_not_linger (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "model", .vram = GIB (1), .spilled = GIB (5), .busy_percent = 80 };
  timeline_pass (t, 4);
  t->actors[0].spilled = 0;
  timeline_pass (t, 5);
  g_assert_true (is_spilling (t));
  timeline_pass (t, 1);
  g_assert_false (is_spilling (t));
}

static void
test_hidden_queues_go_by_the_device (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "python", .vram = GIB (1), .spilled = GIB (5), .busy_percent = NAN };
  t->busy_percent = 90;
  timeline_pass (t, 10);
  g_assert_false (is_spilling (t));

  t->actors[0].busy_is_partial = TRUE;
  timeline_pass (t, 4);
  g_assert_true (is_spilling (t));
}

static void
test_a_surge_of_gtt_catches_unreadable_processes (Timeline *t, gconstpointer data)
{
  timeline_hold (t, GIB (0.2), 5);
  t->hidden_gtt = MIB (511);
  timeline_pass (t, 1);
  g_assert_false (is_spilling (t));
  t->hidden_gtt = MIB (512);
  timeline_pass (t, 600);
  g_assert_cmpuint (t->n_spilling, ==, 600);

  t->hidden_gtt = MIB (100);
  timeline_pass (t, 1);
  g_assert_false (is_spilling (t));
}

static void
test_a_surge_ends_with_the_pressure (Timeline *t, gconstpointer data)
{
  timeline_hold (t, GIB (0.2), 1);
  t->hidden_gtt = GIB (2);
  timeline_pass (t, 1);
  g_assert_true (is_spilling (t));
  timeline_hold (t, GIB (9), 6);
  g_assert_false (is_spilling (t));
}

static void
test_gtt_that_was_asked_for_is_no_spill (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "firefox", .vram = GIB (1), .gtt = GIB (5), .busy_percent = 30 };
  timeline_pass (t, 600);
  g_assert_cmpuint (t->n_notices, ==, 0);

  timeline_hold (t, GIB (1), 5);
  t->actors[0].gtt = GIB (8);
  timeline_pass (t, 60);
  g_assert_cmpuint (t->n_spilling, ==, 0);
}

static void
test_a_process_that_drops_out_of_sight_is_no_spill (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "firefox", .vram = GIB (1), .gtt = GIB (5) };
  timeline_hold (t, GIB (1), 5);
  t->actors[0].name = NULL;
  t->hidden_gtt = GIB (5);
  timeline_pass (t, 60);
  g_assert_cmpuint (t->n_spilling, ==, 0);
}

static void
test_a_resting_model_beside_a_creeping_browser (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "llama-server", .vram = GIB (13) };
  t->actors[1] = (Actor){ "firefox", .vram = GIB (1), .busy_percent = 15 };
  for (guint i = 0; i < 600; i++)
    {
      t->actors[1].gtt += MIB (10);
      t->hidden_gtt += MIB (20);
      timeline_hold (t, GIB (2), 1);
    }
  g_assert_cmpuint (t->n_spilling, ==, 0);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_a_resume_leaves_idle_leftovers (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "llama-server", .vram = GIB (14), .busy_percent = 90 };
  timeline_hold (t, GIB (1), 60);

  /* All of VRAM went to RAM for the night, and nobody has asked for it back. */
  t->now_s += 8 * 3600;
  t->actors[0] = (Actor){ "llama-server", .vram = MIB (100), .spilled = GIB (14) };
  timeline_hold (t, GIB (15), 600);
  g_assert_cmpuint (t->n_spilling, ==, 0);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_falling_asleep_is_no_spill (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "llama-server", .vram = GIB (14) };
  timeline_hold (t, GIB (1), 60);

  t->state = SPW_STATE_ASLEEP;
  t->actors[0] = (Actor){ "llama-server", .spilled = GIB (14) };
  timeline_hold (t, GIB (16), 2);
  t->state = SPW_STATE_ACTIVE;
  timeline_pass (t, 60);
  g_assert_cmpuint (t->n_spilling, ==, 0);
  g_assert_cmpuint (t->n_notices, ==, 1);
}

static void
test_no_signal_is_not_no_spill (Timeline *t, gconstpointer data)
{
  t->gives_no_signal = TRUE;
  timeline_hold (t, 0, 10);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_UNKNOWN);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_CRITICAL);
}

static void
test_on_an_old_kernel_only_the_top_holder_is_suspect (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "model", .vram = GIB (13), .hides_request = TRUE };
  t->actors[1] = (Actor){ "firefox", .vram = GIB (1), .hides_request = TRUE };
  timeline_hold (t, GIB (1), 5);
  t->actors[1].gtt = GIB (1);
  timeline_pass (t, 5);
  g_assert_false (is_spilling (t));

  t->actors[0].gtt = GIB (1);
  timeline_pass (t, 1);
  g_assert_true (is_spilling (t));
}

static void
test_idle_leftovers_that_would_fit_are_no_spill (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "game", .vram = GIB (13), .spilled = MIB (20), .busy_percent = 90 };
  t->actors[1] = (Actor){ "editor", .vram = MIB (100), .spilled = MIB (400) };
  timeline_hold (t, GIB (2), 120);
  g_assert_cmpint (t->verdict.severity, ==, SPW_SEVERITY_LOW);
  g_assert_cmpuint (t->n_spilling, ==, 0);

  t->actors[1].busy_percent = 30;
  timeline_pass (t, 1);
  g_assert_true (is_spilling (t));
  t->actors[1].busy_percent = 0;
  timeline_pass (t, 60);
  g_assert_false (is_spilling (t));

  t->actors[1].spilled = MIB (600);
  timeline_pass (t, 60);
  g_assert_true (is_spilling (t));
  timeline_pass (t, 1);
  g_assert_false (is_spilling (t));
}

static void
test_idle_leftovers_without_room_are_a_spill (Timeline *t, gconstpointer data)
{
  t->actors[0] = (Actor){ "editor", .vram = GIB (13), .spilled = GIB (3) };
  timeline_hold (t, GIB (2), 120);
  g_assert_cmpuint (t->n_spilling, ==, 120);

  t->actors[0].spilled = MIB (400);
  timeline_hold (t, GIB (1), 120);
  g_assert_cmpuint (t->n_spilling, ==, 240);
}

static void
test_unexplained_gtt_on_a_full_gpu_is_unknown (Timeline *t, gconstpointer data)
{
  t->hidden_gtt = GIB (5);
  timeline_hold (t, MIB (100), 120);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_UNKNOWN);
  g_assert_cmpuint (t->n_spilling, ==, 0);

  t->hidden_gtt = MIB (300);
  timeline_pass (t, 1);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_NONE);

  t->actors[0] = (Actor){ "firefox", .vram = GIB (1), .gtt = GIB (5) };
  timeline_pass (t, 1);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_NONE);
}

static void
test_gtt_that_stayed_while_vram_filled_is_no_spill (Timeline *t, gconstpointer data)
{
  t->hidden_gtt = GIB (5);
  timeline_hold (t, GIB (9), 1);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_NONE);
  timeline_hold (t, MIB (100), 120);
  g_assert_cmpint (t->verdict.spill, ==, SPW_SPILL_NONE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  timeline_add_test ("/spill/an-overflow-is-told-with-the-next-sample",
                     test_an_overflow_is_told_with_the_next_sample);
  timeline_add_test ("/spill/spill-is-news-every-time", test_spill_is_news_every_time);
  timeline_add_test ("/spill/a-busy-process-spills-with-vram-nearly-empty",
                     test_a_busy_process_spills_with_vram_nearly_empty);
  timeline_add_test ("/spill/spill-that-is-freed-does-not-linger",
                     test_spill_that_is_freed_does_not_linger);
  timeline_add_test ("/spill/hidden-queues-go-by-the-device", test_hidden_queues_go_by_the_device);
  timeline_add_test ("/spill/a-surge-of-gtt-catches-unreadable-processes",
                     test_a_surge_of_gtt_catches_unreadable_processes);
  timeline_add_test ("/spill/a-surge-ends-with-the-pressure", test_a_surge_ends_with_the_pressure);
  timeline_add_test ("/spill/gtt-that-was-asked-for-is-no-spill",
                     test_gtt_that_was_asked_for_is_no_spill);
  timeline_add_test ("/spill/a-process-that-drops-out-of-sight-is-no-spill",
                     test_a_process_that_drops_out_of_sight_is_no_spill);
  timeline_add_test ("/spill/a-resting-model-beside-a-creeping-browser",
                     test_a_resting_model_beside_a_creeping_browser);
  timeline_add_test ("/spill/a-resume-leaves-idle-leftovers", test_a_resume_leaves_idle_leftovers);
  timeline_add_test ("/spill/falling-asleep-is-no-spill", test_falling_asleep_is_no_spill);
  timeline_add_test ("/spill/no-signal-is-not-no-spill", test_no_signal_is_not_no_spill);
  timeline_add_test ("/spill/on-an-old-kernel-only-the-top-holder-is-suspect",
                     test_on_an_old_kernel_only_the_top_holder_is_suspect);
  timeline_add_test ("/spill/idle-leftovers-that-would-fit-are-no-spill",
                     test_idle_leftovers_that_would_fit_are_no_spill);
  timeline_add_test ("/spill/idle-leftovers-without-room-are-a-spill",
                     test_idle_leftovers_without_room_are_a_spill);
  timeline_add_test ("/spill/unexplained-gtt-on-a-full-gpu-is-unknown",
                     test_unexplained_gtt_on_a_full_gpu_is_unknown);
  timeline_add_test ("/spill/gtt-that-stayed-while-vram-filled-is-no-spill",
                     test_gtt_that_stayed_while_vram_filled_is_no_spill);

  return g_test_run ();
}
