/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-device.h"
#include "client/objects/spw-process-rows.h"
#include "client/objects/spw-process.h"
#include "support/spw-test.h"

/* @held gives each PID from 1 its VRAM in GiB; 0 for one that is not there. */
static void
update (SpwDevice *device, double time_s, const int held[3], gint64 start_ticks)
{
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new ();
  g_autoptr (SpwVerdict) verdict = spw_verdict_new (1);
  SpwDeviceSample *sample = spw_device_sample_new ();

  sample->id = g_strdup ("gpu");
  sample->vram_total = GIB (16);
  sample->vram_used = GIB (held[0] + held[1] + held[2]);
  for (int i = 0; i < 3; i++)
    if (held[i] > 0)
      {
        spw_device_sample_ensure_process (sample, i + 1)->vram = GIB (held[i]);
        spw_device_sample_ensure_process (sample, i + 1)->start_ticks = start_ticks;
      }

  snapshot->boottime_s = time_s;
  snapshot->interval_s = 1;
  g_ptr_array_add (snapshot->devices, sample);
  spw_snapshot_seal (snapshot);
  spw_device_update (device, snapshot, 0, verdict);
}

static void
count_cb (guint *count)
{
  (*count)++;
}

/* Returns whether rows have changed places. */
static gboolean
update_rows (GListStore *store, SpwDevice *device, gboolean holds_order)
{
  g_autoptr (GPtrArray) devices = g_ptr_array_new ();
  guint n_sorts = 0;

  g_ptr_array_add (devices, device);
  spw_process_rows_update (store, devices, &(SpwRowQuery){ 0 }, holds_order, (GHookFunc) count_cb,
                           &n_sorts);
  return n_sorts > 0;
}

static void
test_objects_stay_and_notify_only_on_change (void)
{
  g_autoptr (SpwDevice) device = spw_device_new ();
  g_autoptr (GListStore) list = g_list_store_new (SPW_TYPE_PROCESS);
  g_autoptr (SpwProcess) first = NULL;
  guint n_device = 0, n_process = 0, n_list = 0, color;

  update (device, 1, (int[]){ 5, 3, 0 }, 7);
  update_rows (list, device, FALSE);
  first = g_list_model_get_item (G_LIST_MODEL (list), 0);
  color = spw_process_get_color (first);
  g_assert_cmpuint (color, >, 0);
  g_signal_connect_swapped (device, "notify", G_CALLBACK (count_cb), &n_device);
  g_signal_connect_swapped (first, "notify", G_CALLBACK (count_cb), &n_process);
  g_signal_connect_swapped (list, "items-changed", G_CALLBACK (count_cb), &n_list);

  update (device, 2, (int[]){ 5, 3, 0 }, 7);
  g_assert_false (update_rows (list, device, FALSE));
  g_assert_cmpuint (n_device + n_process + n_list, ==, 0);

  update (device, 3, (int[]){ 1, 7, 0 }, 7);
  g_assert_false (update_rows (list, device, TRUE));
  g_assert_cmpuint (n_device + n_list, ==, 0);
  g_assert_cmpuint (n_process, ==, 1);
  g_assert_cmpint (spw_process_get_row (first)->process->vram, ==, GIB (1));
  g_assert_cmpuint (spw_process_get_color (first), ==, color);
  g_assert_cmpuint (spw_process_get_rank (first), ==, 0);

  g_assert_true (update_rows (list, device, FALSE));
  g_assert_cmpuint (spw_process_get_rank (first), ==, 1);

  /* The same PIDs, but other processes. */
  update (device, 4, (int[]){ 2, 7, 0 }, 8);
  update_rows (list, device, FALSE);
  g_assert_cmpint (spw_process_get_row (first)->process->vram, ==, GIB (1));
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (list)), ==, 2);
}

static void
expect_two_cb (gpointer list)
{
  g_assert_cmpuint (g_list_model_get_n_items (list), ==, 2);
  g_object_set_data (list, "sorted", list);
}

static void
test_rows_are_sorted_before_new_ones_come (void)
{
  g_autoptr (SpwDevice) device = spw_device_new ();
  g_autoptr (GListStore) list = g_list_store_new (SPW_TYPE_PROCESS);
  g_autoptr (GPtrArray) devices = g_ptr_array_new ();

  g_ptr_array_add (devices, device);
  update (device, 1, (int[]){ 5, 3, 0 }, 7);
  update_rows (list, device, FALSE);
  update (device, 2, (int[]){ 1, 3, 2 }, 7);
  spw_process_rows_update (list, devices, &(SpwRowQuery){ 0 }, FALSE, expect_two_cb, list);

  g_assert_nonnull (g_object_get_data (G_OBJECT (list), "sorted"));
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (list)), ==, 3);
}

static void
test_a_row_beyond_the_limit_is_reused_unless_it_is_selected (void)
{
  g_autoptr (SpwDevice) device = spw_device_new ();
  g_autoptr (GListStore) list = g_list_store_new (SPW_TYPE_PROCESS);
  g_autoptr (GPtrArray) devices = g_ptr_array_new ();
  g_autoptr (SpwProcess) only = NULL;
  SpwRowQuery query = { .max_rows = 1 };
  guint n_sorts = 0;

  g_ptr_array_add (devices, device);
  update (device, 1, (int[]){ 5, 3, 0 }, 7);
  spw_process_rows_update (list, devices, &query, FALSE, (GHookFunc) count_cb, &n_sorts);
  only = g_list_model_get_item (G_LIST_MODEL (list), 0);

  update (device, 2, (int[]){ 1, 3, 0 }, 7);
  spw_process_rows_update (list, devices, &query, FALSE, (GHookFunc) count_cb, &n_sorts);
  g_assert_cmpint (spw_process_get_row (only)->process->pid, ==, 2);
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (list)), ==, 1);

  query.selected = only;
  update (device, 3, (int[]){ 5, 3, 0 }, 7);
  spw_process_rows_update (list, devices, &query, FALSE, (GHookFunc) count_cb, &n_sorts);
  g_assert_cmpint (spw_process_get_row (only)->process->pid, ==, 2);
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (list)), ==, 2);
}

static void
test_a_holder_keeps_its_color_while_others_come_and_go (void)
{
  g_autoptr (SpwDevice) device = spw_device_new ();
  const SpwHolders *holders;
  guint color;

  update (device, 1, (int[]){ 5, 3, 0 }, 7);
  color = spw_device_get_holders (device)->top[1].color;

  update (device, 2, (int[]){ 0, 3, 2 }, 7);
  holders = spw_device_get_holders (device);
  g_assert_cmpuint (holders->top[0].color, ==, color);
  g_assert_cmpuint (holders->top[1].color, !=, color);
  g_assert_cmpuint (holders->top[1].color, !=, 0);
}

static void
test_a_holder_has_one_color_now_and_in_the_range (void)
{
  const SpwHolders now = {
    2, { { .label = "model", .color = 3 }, { .label = "browser", .color = 1 } }
  };
  SpwPalette palette =
      spw_holders_match_colors (&now, (const char *[]){ "gone", "model", "browser", NULL });

  g_assert_cmpuint (palette.colors[1], ==, 3);
  g_assert_cmpuint (palette.colors[2], ==, 1);
  for (guint i = 0; i < SPW_N_HOLDERS; i++)
    for (guint j = 0; j < i; j++)
      g_assert_cmpuint (palette.colors[i], !=, palette.colors[j]);
}

static void
test_a_series_spans_two_minutes_and_keeps_gaps (void)
{
  g_autoptr (SpwDevice) device = spw_device_new ();
  SpwSeries *series = spw_device_get_series (device, SPW_GRAPH_VRAM);
  guint n_points;

  for (int second = 0; second <= 300; second++)
    if (second < 250 || second >= 280)
      update (device, second, (int[]){ second < 250 ? 1 : 2, 0, 0 }, 7);

  g_assert_cmpfloat (spw_series_get_points (series, &n_points)->time_s, ==, 180);
  g_assert_cmpfloat (spw_series_find (series, 10.4, 0)->value, ==, (double) GIB (2));
  g_assert_null (spw_series_find (series, 35, 1));
  g_assert_cmpfloat (spw_series_find (series, 60, 0)->value, ==, (double) GIB (1));
  g_assert_cmpfloat (spw_series_get_ceiling (series), ==, (double) GIB (16));

  update (device, 5, (int[]){ 1, 0, 0 }, 7);
  spw_series_get_points (series, &n_points);
  g_assert_cmpuint (n_points, ==, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/monitor/objects-stay-and-notify-only-on-change",
                   test_objects_stay_and_notify_only_on_change);
  g_test_add_func ("/monitor/rows-are-sorted-before-new-ones-come",
                   test_rows_are_sorted_before_new_ones_come);
  g_test_add_func ("/monitor/a-row-beyond-the-limit-is-reused-unless-it-is-selected",
                   test_a_row_beyond_the_limit_is_reused_unless_it_is_selected);
  g_test_add_func ("/monitor/a-holder-keeps-its-color",
                   test_a_holder_keeps_its_color_while_others_come_and_go);
  g_test_add_func ("/monitor/a-holder-has-one-color-now-and-in-the-past",
                   test_a_holder_has_one_color_now_and_in_the_range);
  g_test_add_func ("/monitor/a-series-spans-two-minutes-and-keeps-gaps",
                   test_a_series_spans_two_minutes_and_keeps_gaps);

  return g_test_run ();
}
