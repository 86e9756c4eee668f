/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The manual's limits that take hours, or thousands of events, to reach from outside. */

#include <fcntl.h>
#include <glib-unix.h>

#include "base/platform/spw-output.h"
#include "history/spw-history.h"
#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"
#include "support/spw-timeline.h"

static char *
read_page (const char *path)
{
  char *text;

  g_assert_true (
      g_file_get_contents (g_test_get_filename (G_TEST_DIST, "..", path, NULL), &text, NULL, NULL));
  return text;
}

/* The first number in the row whose name begins with @what, without its unit. */
static gint64
limit (const char *what)
{
  g_autofree char *start = g_strconcat ("\n| ", what, NULL);
  g_autofree char *for_users = read_page ("docs/limits.md");
  g_autofree char *for_developers = read_page ("docs/dev/limits.md");
  g_autofree char *tables = g_strconcat (for_users, for_developers, NULL);
  const char *cell;
  gint64 number = 0;

  cell = strstr (tables, start);
  g_assert_nonnull (cell);
  cell = strpbrk (strstr (cell, " | "), G_CSET_DIGITS);
  for (; g_ascii_isdigit (*cell) || *cell == ','; cell++)
    number = *cell == ',' ? number : number * 10 + g_ascii_digit_value (*cell);

  return number;
}

static gint64
ask (sqlite3 *db, const char *sql)
{
  gint64 answer;

  g_assert_true (spw_sql_run (spw_sql_prepare (db, NULL, sql, ""), &answer, NULL));
  return answer;
}

static void
test_ages (void)
{
  static const char *const additions[] = {
    "INSERT INTO samples (gpu, time_ms) VALUES (1, ?1), (1, ?1 - 1)",
    "INSERT INTO minutes (gpu, time_ms) VALUES (1, ?2), (1, ?2 - 1)",
    "INSERT INTO remedies (gpu, time_ms) VALUES (1, ?2), (1, ?2 - 1)",
    "INSERT INTO episodes (gpu, begin_ms, end_ms, state) VALUES (1, 0, ?2, ''), (1, 0, ?2 - 1, '')",
  };
  g_autoptr (sqlite3) db = spw_store_open (NULL, NULL);
  gint64 now_ms = 100 * SPW_DAY_MS;
  gint64 sample_ms = now_ms - limit ("The age of single samples") * SPW_MINUTE_MS;
  gint64 minute_ms = now_ms - limit ("The age of minutes") * SPW_DAY_MS;

  spw_sql_exec (db, "INSERT INTO gpus VALUES (1, 'gpu', NULL)", NULL);
  for (guint i = 0; i < G_N_ELEMENTS (additions); i++)
    g_assert_true (spw_sql_run (
        spw_sql_prepare (db, NULL, additions[i], "xx", sample_ms, minute_ms), NULL, NULL));

  /* A day of minutes shows that the clock is right. */
  for (gint64 time_ms = now_ms - SPW_DAY_MS; time_ms < now_ms; time_ms += SPW_MINUTE_MS)
    spw_sql_run (spw_sql_prepare (db, NULL, "INSERT INTO minutes (gpu, time_ms) VALUES (1, ?)", "x",
                                  time_ms),
                 NULL, NULL);

  g_assert_true (spw_store_prune (db, now_ms, NULL));
  g_assert_cmpint (ask (db, "SELECT min(time_ms) FROM samples"), ==, sample_ms);
  g_assert_cmpint (ask (db, "SELECT min(time_ms) FROM minutes"), ==, minute_ms);
  g_assert_cmpint (ask (db, "SELECT min(time_ms) FROM remedies"), ==, minute_ms);
  g_assert_cmpint (ask (db, "SELECT min(end_ms) FROM episodes"), ==, minute_ms);
}

static void
test_samples_before_freezes (void)
{
  static const char add_freeze[] =
      "INSERT INTO episodes (gpu, begin_ms, end_ms, state) VALUES (1, 0, ?, 'cut short')";
  static const char add_samples[] =
      "INSERT INTO samples (gpu, time_ms) VALUES (1, ?1 - 1), (1, ?1), (1, ?2), (1, ?2 + 60000)";
  g_autoptr (sqlite3) db = spw_store_open (NULL, NULL);
  gint64 span_ms = limit ("The samples before each freeze") * SPW_MINUTE_MS;

  spw_sql_exec (db, "INSERT INTO gpus VALUES (1, 'gpu', NULL)", NULL);
  for (gint64 end_ms = SPW_DAY_MS; end_ms <= 12 * SPW_DAY_MS; end_ms += SPW_DAY_MS)
    {
      spw_sql_run (spw_sql_prepare (db, NULL, add_freeze, "x", end_ms), NULL, NULL);
      spw_sql_run (spw_sql_prepare (db, NULL, add_samples, "xx", end_ms - span_ms, end_ms), NULL,
                   NULL);
    }

  g_assert_true (spw_store_prune (db, 13 * SPW_DAY_MS, NULL));
  g_assert_cmpint (ask (db, "SELECT count(*) FROM samples"), ==, 24);
  g_assert_cmpint (ask (db, "SELECT min(time_ms) FROM samples"), ==, SPW_DAY_MS - span_ms);
  g_assert_cmpint (ask (db, "SELECT max(time_ms) FROM samples"), ==, 12 * SPW_DAY_MS);
}

static void
test_loads (void)
{
  g_autoptr (sqlite3) db = spw_store_open (NULL, NULL);
  gint64 most = limit ("Loads that are remembered");

  for (gint64 i = 0; i <= most; i++)
    {
      g_autofree char *text = g_strdup_printf ("%d", (int) i);

      g_assert_true (spw_store_write_load (db, &(SpwLoad){ text, text, text, i, i }, NULL));
    }

  g_assert_cmpint (ask (db, "SELECT count(*) FROM loads"), ==, most);
  g_assert_cmpint (ask (db, "SELECT min(asked) FROM loads"), ==, 1);
}

static void
test_spans (void)
{
  gint64 shortest_ms = limit ("The shortest span") * 1000;
  gint64 longest_ms = limit ("The longest span") * SPW_DAY_MS;

  g_assert_cmpint (spw_history_range_clamp_span (shortest_ms - 1), ==, shortest_ms);
  g_assert_cmpint (spw_history_range_clamp_span (shortest_ms + 1), ==, shortest_ms + 1);
  g_assert_cmpint (spw_history_range_clamp_span (longest_ms + 1), ==, longest_ms);
}

static void
read_cb (GObject *history, GAsyncResult *result, gpointer range)
{
  *(SpwHistoryRange **) range = spw_history_read_finish (SPW_HISTORY (history), result, NULL);
  g_assert_nonnull (*(SpwHistoryRange **) range);
}

static SpwHistoryRange *
read_and_close (SpwHistory *history)
{
  SpwHistoryRange *range = NULL;

  spw_history_read_async (history, spw_history_range_new ("gpu", 0, SPW_DAY_MS, 1000), NULL,
                          read_cb, &range);
  while (range == NULL)
    g_main_context_iteration (NULL, TRUE);

  spw_history_close (history);
  while (g_main_context_iteration (NULL, FALSE))
    continue;

  return range;
}

static void
test_holders (Timeline *t, gconstpointer data)
{
  static const char *const names[N_ACTORS] = { "a", "b", "c", "d", "e", "f" };
  g_autoptr (SpwHistory) history = spw_history_new (NULL, FALSE);
  g_autoptr (SpwHistoryRange) range = NULL;
  gint64 most = limit ("Holders that are stored");

  g_assert_cmpint (most, <, N_ACTORS);
  for (gint64 i = 0; i <= most; i++)
    t->actors[i] = (Actor){ names[i], names[i], .vram = GIB (1) + i };
  timeline_pass (t, 1);
  spw_history_set_on (history, TRUE);
  spw_history_record (history, t->snapshot, t->whole_verdict);

  range = read_and_close (history);
  g_assert_cmpint (range->peaks->len, ==, most);
}

/* The first sample is being written, and no main loop runs to hear that it has been. */
static void
test_waiting_samples (Timeline *t, gconstpointer data)
{
  g_autoptr (ScratchFolder) folder = scratch_folder_new ();
  g_autofree char *path = g_build_filename (folder, "history.db", NULL);
  g_autoptr (SpwHistory) history = spw_history_new (path, FALSE);
  g_autoptr (SpwHistoryRange) range = NULL;
  gint64 most = limit ("Samples that wait");

  spw_history_set_on (history, TRUE);
  for (gint64 i = 0; i < 1 + most + 1; i++)
    {
      timeline_pass (t, 1);
      spw_history_record (history, t->snapshot, t->whole_verdict);
    }

  range = read_and_close (history);
  g_assert_cmpint (spw_history_range_sum_up (range).samples, ==, 1 + most);
}

static void
test_the_time_between_notifications (Timeline *t, gconstpointer data)
{
  double quiet_s = 60 * (double) limit ("The time between level notifications");
  double told_s;

  t->actors[0] = (Actor){ "game", .vram = GIB (8) };
  timeline_hold (t, GIB (1), 1);
  told_s = t->now_s;

  timeline_hold (t, GIB (8), (guint) quiet_s - 2);
  timeline_hold (t, GIB (1), 1);
  g_assert_cmpfloat (t->now_s, ==, told_s + quiet_s - 1);
  g_assert_cmpuint (t->n_notices, ==, 1);

  timeline_hold (t, GIB (8), 120);
  timeline_hold (t, GIB (1), 1);
  g_assert_cmpuint (t->n_notices, ==, 2);
}

static void
test_output_that_nothing_reads (void)
{
  g_autofree char *text = g_strnfill (limit ("Output of `serve`") * SPW_MIB, 'x');
  SpwOutput *output;
  int fds[2];

  if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, 0, 0);
      g_test_trap_assert_passed ();
      g_test_trap_assert_stderr ("at the limit\n*nothing reads it*");
      return;
    }

  g_assert_true (g_unix_open_pipe (fds, FD_CLOEXEC, NULL));
  output = spw_output_open (fds[1], TRUE);
  spw_output_write (output, text);
  spw_output_write (output, "x");
  g_printerr ("at the limit\n");
  spw_output_write (output, "x");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/limits/ages", test_ages);
  g_test_add_func ("/limits/samples-before-freezes", test_samples_before_freezes);
  g_test_add_func ("/limits/loads", test_loads);
  g_test_add_func ("/limits/spans", test_spans);
  timeline_add_test ("/limits/holders", test_holders);
  timeline_add_test ("/limits/waiting-samples", test_waiting_samples);
  timeline_add_test ("/limits/the-time-between-notifications", test_the_time_between_notifications);
  g_test_add_func ("/limits/output-that-nothing-reads", test_output_that_nothing_reads);

  return g_test_run ();
}
