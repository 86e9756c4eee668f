/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-flush-policy.h"
#include "history/spw-history.h"
#include "history/spw-ticks.h"
#include "support/spw-test.h"

static SpwBucket
create_sample (gint64 time_s, SpwSeverity severity, double used_gib, const char *holder)
{
  gint64 used = GIB (used_gib);

  return (SpwBucket){
    time_s * 1000, 1000, 1, severity, .used = { used, used, used }, .holders = { { holder, used } }
  };
}

static void
test_merging_keeps_every_peak (void)
{
  static const char *const labels[] = { "a", "b", "c", "d", "e", "f", "b" };
  static const double sizes[] = { 1, 2, 15, 3, 4, 5, 12 };
  static const guint largest[] = { 2, 6, 5, 4, 3 };
  SpwBucket sum = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (labels); i++)
    {
      SpwBucket sample = create_sample (i, SPW_SEVERITY_NONE, sizes[i], labels[i]);

      spw_bucket_merge (&sum, &sample);
    }

  g_assert_cmpint (sum.used.min, ==, GIB (1));
  g_assert_cmpint (ABS (sum.used.mean - GIB (6)), <, 8);
  g_assert_cmpint (sum.used.max, ==, GIB (15));
  g_assert_cmpint (sum.span_ms, ==, 7000);
  for (guint i = 0; i < SPW_BUCKET_HOLDERS; i++)
    {
      g_assert_cmpstr (sum.holders[i].label, ==, labels[largest[i]]);
      g_assert_cmpint (sum.holders[i].size, ==, GIB (sizes[largest[i]]));
    }
}

/* Returns how many of the seconds' samples had to be written at once. */
static int
count_durable (SpwFlushPolicy *box, int from_s, int to_s, SpwSeverity severity, double used_gib)
{
  int count = 0;

  for (int second = from_s; second < to_s; second++)
    {
      SpwBucket sample = create_sample (second, severity, used_gib + second % 2 * 0.01, NULL);

      count += spw_flush_policy_update (box, &sample, second);
    }

  return count;
}

static void
test_flushing_lasts_until_memory_is_steady (void)
{
  SpwFlushPolicy box = { 0 };

  g_assert_cmpint (count_durable (&box, 0, 100, SPW_SEVERITY_NONE, 5), ==, 0);
  g_assert_cmpint (count_durable (&box, 100, 200, SPW_SEVERITY_LOW, 14), ==, 1);
  g_assert_cmpint (count_durable (&box, 200, 230, SPW_SEVERITY_CRITICAL, 15), ==, 30);
  g_assert_true (spw_flush_policy_is_at_risk (&box, 229));
  g_assert_cmpint (count_durable (&box, 230, 4000, SPW_SEVERITY_CRITICAL, 15), ==, 30);
  g_assert_false (spw_flush_policy_is_at_risk (&box, 3999));
  g_assert_cmpint (count_durable (&box, 4000, 4010, SPW_SEVERITY_CRITICAL, 15.5), ==, 10);
  g_assert_cmpint (count_durable (&box, 4010, 4200, SPW_SEVERITY_NONE, 2), ==, 50);
  g_assert_false (spw_flush_policy_is_at_risk (&box, 4011));
}

static void
read_cb (GObject *history, GAsyncResult *result, gpointer range)
{
  *(SpwHistoryRange **) range = spw_history_read_finish (SPW_HISTORY (history), result, NULL);
  g_assert_nonnull (*(SpwHistoryRange **) range);
}

static SpwHistoryRange *
read_range (SpwHistory *history, gint64 step_ms)
{
  SpwHistoryRange *range = NULL;

  spw_history_read_async (history, spw_history_range_new ("gpu", 0, SPW_DAY_MS, step_ms), NULL,
                          read_cb, &range);
  while (range == NULL)
    g_main_context_iteration (NULL, TRUE);

  return range;
}

static void
record (SpwHistory *history, int second, double used_gib)
{
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new ();
  g_autoptr (SpwVerdict) verdict = spw_verdict_new (1);
  SpwDeviceSample *device = spw_device_sample_new ();

  device->id = g_strdup ("gpu");
  device->vram_total = GIB (16);
  device->vram_used = GIB (used_gib);
  g_ptr_array_add (snapshot->devices, device);
  snapshot->boottime_s = second;
  spw_snapshot_seal (snapshot);
  spw_history_record (history, snapshot, verdict);
  g_main_context_iteration (NULL, FALSE);
}

static void
test_old_samples_become_minutes_and_gaps_stay (void)
{
  g_autoptr (SpwHistory) history = spw_history_new (NULL, FALSE);
  g_autoptr (SpwHistoryRange) fine = NULL;
  g_autoptr (SpwHistoryRange) coarse = NULL;

  spw_history_set_on (history, TRUE);
  for (int second = 0; second < 7210; second++)
    {
      if (second < 600 || second >= 7000)
        record (history, second, second == 70 ? 15 : 1);
      if (second % 100 == 0)
        spw_history_range_unref (read_range (history, SPW_HOUR_MS));
    }

  fine = read_range (history, 0);
  g_assert_cmpuint (fine->buckets->len, ==, 10 + 210);
  g_assert_cmpint (spw_history_range_find (fine, 100000, 0)->used.max, ==, GIB (15));
  g_assert_cmpint (spw_history_range_find (fine, 100000, 0)->samples, ==, 60);
  g_assert_null (spw_history_range_find (fine, 3000000, 1000));

  coarse = read_range (history, SPW_HOUR_MS);
  g_assert_cmpint (spw_history_range_sum_up (coarse).samples, ==, 810);
  spw_history_close (history);
  while (g_main_context_iteration (NULL, FALSE))
    continue;
}

/* The labels of the ticks in some hours from a time, with commas between them. */
static char *
list_ticks (const char *zone_name, const char *from, double hours, guint max_ticks)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (zone_name);
  g_autoptr (GDateTime) begin = g_date_time_new_from_iso8601 (from, zone);
  gint64 from_ms = g_date_time_to_unix (begin) * 1000;
  g_autoptr (GArray) ticks =
      spw_ticks_find (zone, from_ms, from_ms + (gint64) (hours * SPW_HOUR_MS), max_ticks);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < ticks->len; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "",
                            g_array_index (ticks, SpwTick, i).label);

  return g_string_free (text, FALSE);
}

/* The zones are spelled as rules, so that no database is needed. */
static void
test_ticks_fall_on_round_local_times (void)
{
  const char *india = "IST-5:30", *nepal = "NPT-5:45";
  const char *berlin = "CET-1CEST,M3.5.0,M10.5.0/3", *havana = "CST5CDT,M3.2.0/0,M11.1.0/1";

  assert_text (list_ticks ("UTC", "2026-12-25T19:11:07", 1, 4), "19:15, 19:30, 19:45, 20:00");
  assert_text (list_ticks ("UTC", "2026-12-25T19:11:07", 0.025, 3), "19:11:30, 19:12:00, 19:12:30");
  assert_text (list_ticks (india, "2026-12-25T14:12:00", 24, 4), "18:00, Dec 26, 06:00, 12:00");
  assert_text (list_ticks (nepal, "2026-12-25T19:11:00", 0.5, 3), "19:20, 19:30, 19:40");
  assert_text (list_ticks (india, "2026-12-01T14:12:00", 720, 5), "Dec 7, Dec 14, Dec 21, Dec 28");

  assert_text (list_ticks (berlin, "2026-03-28T23:30:00", 4, 4), "Mar 29, 01:00, 03:00, 04:00");
  assert_text (list_ticks (berlin, "2026-10-25T00:30:00", 4, 4), "01:00, 02:00, 02:00, 03:00");
  assert_text (list_ticks (berlin, "2026-10-24T23:30:00", 8, 4), "Oct 25, 02:00, 04:00, 06:00");
  assert_text (list_ticks (havana, "2026-03-06T12:00:00", 72, 3), "Mar 7, Mar 8, Mar 9");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/history/merging-keeps-every-peak", test_merging_keeps_every_peak);
  g_test_add_func ("/history/flushing-lasts-until-memory-is-steady",
                   test_flushing_lasts_until_memory_is_steady);
  g_test_add_func ("/history/old-samples-become-minutes-and-gaps-stay",
                   test_old_samples_become_minutes_and_gaps_stay);
  g_test_add_func ("/history/ticks-fall-on-round-local-times",
                   test_ticks_fall_on_round_local_times);

  return g_test_run ();
}
