/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/now/spw-graph-history.h"

#define STEP_MS 1000

static double
get_value (const SpwBucket *bucket, SpwGraph graph)
{
  if (graph == SPW_GRAPH_VRAM)
    return spw_size_to_double (bucket->used.mean);

  return spw_size_to_double (graph == SPW_GRAPH_GTT ? bucket->gtt.mean : bucket->busy.mean);
}

static void
fill (SpwDevice *device, SpwGraph graph, const GArray *buckets)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  double boot_s = (double) spw_snapshot_get_time_ms (snapshot) / 1000 - snapshot->boottime_s;
  g_autoptr (GArray) points = g_array_new (FALSE, FALSE, sizeof (SpwPoint));

  for (guint i = 0; i < buckets->len; i++)
    {
      const SpwBucket *bucket = &g_array_index (buckets, SpwBucket, i);
      SpwPoint point = { (double) bucket->time_ms / 1000 - boot_s, get_value (bucket, graph),
                         i > 0 && spw_bucket_is_followed_by (bucket - 1, bucket) };

      g_array_append_val (points, point);

      /* A bucket of many samples is a level stretch. */
      point = (SpwPoint){ point.time_s + (double) (bucket->span_ms - STEP_MS) / 1000, point.value,
                          TRUE };
      if (bucket->samples > 1 && bucket->span_ms > 2 * STEP_MS)
        g_array_append_val (points, point);
    }

  spw_series_prepend (spw_device_get_series (device, graph), (SpwPoint *) points->data,
                      points->len);
}

/* If the history cannot be read, its own page says why. It keeps no power and no temperature. */
static void
read_cb (GObject *object, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwDevice) device = user_data;
  g_autoptr (SpwHistoryRange) range = spw_machine_read_history_finish (result, NULL);

  if (range == NULL)
    return;

  fill (device, SPW_GRAPH_BUSY, range->buckets);
  fill (device, SPW_GRAPH_GTT, range->buckets);
  if (!spw_device_sample_works_from_gtt (spw_device_get_sample (device)))
    fill (device, SPW_GRAPH_VRAM, range->buckets);
}

/* It does nothing for a recording, or for a machine without a history. */
void
spw_fill_graphs_from_history (SpwMachine *machine, SpwDevice *device)
{
  gint64 now_ms = spw_snapshot_get_time_ms (spw_device_get_snapshot (device));
  gint64 from_ms = now_ms - SPW_SERIES_SPAN_S * G_GINT64_CONSTANT (1000) - SPW_MINUTE_MS;

  if (spw_source_is_live (spw_machine_get_source (machine)) &&
      spw_machine_get_state (machine)->has_history)
    spw_machine_read_history_async (
        machine, spw_history_range_new (spw_device_get_id (device), from_ms, now_ms, STEP_MS), NULL,
        read_cb, g_object_ref (device));
}
