/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-flush-policy.h"
#include "history/spw-history-phrases.h"
#include "history/spw-history.h"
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
  assert_text (
      spw_describe_holders (&sum),
      "c 15.0\u202fGiB · b 12.0\u202fGiB · f 5.0\u202fGiB · e 4.0\u202fGiB · d 3.0\u202fGiB");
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

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/history/merging-keeps-every-peak", test_merging_keeps_every_peak);
  g_test_add_func ("/history/flushing-lasts-until-memory-is-steady",
                   test_flushing_lasts_until_memory_is_steady);
  g_test_add_func ("/history/old-samples-become-minutes-and-gaps-stay",
                   test_old_samples_become_minutes_and_gaps_stay);

  return g_test_run ();
}
