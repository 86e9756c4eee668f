/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/amd/spw-amd-throttle.h"
#include "support/spw-test.h"

typedef struct
{
  guint8 data[4096];
  gsize size;
} Table;

static void
put (Table *table, gsize offset, guint64 value, gsize size)
{
  memcpy (table->data + offset, (guint8 *) &value + (G_BYTE_ORDER == G_BIG_ENDIAN ? 8 - size : 0),
          size);
}

/* With every field unfilled. */
static Table
create_table (guint8 format, guint8 content, gsize size)
{
  Table table = { .size = size };

  memset (table.data, 0xff, sizeof table.data);
  put (&table, 0, size, 2);
  table.data[2] = format;
  table.data[3] = content;

  return table;
}

static SpwGpuMetrics
parse (const Table *table)
{
  g_autofree guint8 *exact = g_memdup2 (table->data, table->size);
  SpwGpuMetrics metrics;

  g_assert_true (spw_gpu_metrics_parse (&metrics, exact, table->size));

  return metrics;
}

static char *
describe_throttle (const SpwGpuMetrics *metrics, const SpwGpuMetrics *before, double junction_c)
{
  g_autoptr (SpwDeviceSample) sample = spw_device_sample_new ();
  g_autofree char *kinds = NULL, *reasons = NULL;

  spw_measures_set (&sample->temperatures_c, "junction", junction_c);
  spw_measures_set (&sample->temperature_limits_c, "junction", 110);
  spw_amd_throttle_read (metrics, before, sample);
  if (sample->throttle == NULL)
    return NULL;

  kinds = g_strjoinv (" ", sample->throttle);
  reasons = g_strjoinv (" ", sample->throttle_reasons);

  return g_strconcat (kinds, "/", reasons, NULL);
}

static void
test_every_fixed_layout (void)
{
  /* Version, size, and the offsets of activity and graphics clock. */
  const guint16 versions[][5] = {
    { 1, 0, 80, 28, 54 },    { 1, 1, 96, 16, 54 },    { 1, 2, 104, 16, 54 },
    { 1, 3, 120, 16, 54 },   { 1, 4, 288, 12, 240 },  { 1, 5, 360, 12, 312 },
    { 1, 6, 1664, 12, 264 }, { 1, 7, 2208, 12, 296 }, { 1, 8, 3872, 12, 296 },
    { 2, 0, 120, 40, 80 },   { 2, 2, 128, 28, 76 },   { 2, 3, 152, 28, 76 },
    { 2, 4, 168, 28, 76 },   { 3, 0, 264, 42, 174 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (versions); i++)
    {
      Table table = create_table (versions[i][0], versions[i][1], versions[i][2]);

      for (guint metric = 0; metric < SPW_N_METRICS; metric++)
        g_assert_true (isnan (parse (&table).values[metric]));

      put (&table, versions[i][3], 61, 2);
      put (&table, versions[i][4], 2100, 2);
      g_assert_cmpfloat (parse (&table).values[SPW_METRIC_BUSY_PERCENT], ==, 61);
      g_assert_cmpfloat (parse (&table).values[SPW_METRIC_CORE_MHZ], ==, 2100);

      table.size = versions[i][4] + 1;
      g_assert_true (isnan (parse (&table).values[SPW_METRIC_CORE_MHZ]));
    }
}

static void
test_the_tagged_layout (void)
{
  Table table = create_table (1, 9, 8 + 8 + 16 + 8 + 2 + 8 + 2);

  put (&table, 4, 3, 4);
  put (&table, 8, 8 | 33 << 10 | 2 << 20, 8);
  put (&table, 16, 1900, 2);
  put (&table, 32, 1 | 17 << 10 | 2 << 20, 8);
  put (&table, 40, 320, 2);
  put (&table, 42, 1 | 3 << 10 | 2 << 20, 8);
  put (&table, 50, 550, 2);
  g_assert_cmpfloat (parse (&table).values[SPW_METRIC_CORE_MHZ], ==, 1900);
  g_assert_cmpfloat (parse (&table).values[SPW_METRIC_PCIE_GTS], ==, 32);
  g_assert_cmpfloat (parse (&table).values[SPW_METRIC_POWER_W], ==, 550);

  put (&table, 4, 1000000, 4);
  table.size--;
  g_assert_true (isnan (parse (&table).values[SPW_METRIC_POWER_W]));
}

static void
test_an_unknown_version_is_refused (void)
{
  Table table = create_table (1, 10, 120);
  SpwGpuMetrics metrics;

  g_assert_false (spw_gpu_metrics_parse (&metrics, table.data, table.size));
  g_assert_false (spw_gpu_metrics_parse (&metrics, table.data, 3));
}

static void
test_the_hotspot_is_believed_only_when_hot (void)
{
  Table table = create_table (1, 3, 120);
  SpwGpuMetrics metrics;

  put (&table, 112, G_GUINT64_CONSTANT (1) << 36 | 1 << 16 | 1, 8);
  metrics = parse (&table);
  assert_text (describe_throttle (&metrics, &metrics, 54), "power current/PPT0 TDC_GFX");
  assert_text (describe_throttle (&metrics, &metrics, 105),
               "power current thermal/PPT0 TDC_GFX TEMP_HOTSPOT");
}

static void
test_a_rising_residency_is_throttling (void)
{
  Table table = create_table (1, 6, 1664);
  SpwGpuMetrics none = { 0 }, before, after;

  put (&table, 40, 500, 4);
  before = parse (&table);
  put (&table, 40, 600, 4);
  after = parse (&table);
  assert_text (describe_throttle (&before, &none, 50), NULL);
  assert_text (describe_throttle (&before, &before, 50), "/");
  assert_text (describe_throttle (&after, &before, 50), "power/PPT");
}

static void
check_figure (JsonObject *expected, const char *key, double actual)
{
  if (json_object_has_member (expected, key))
    g_assert_cmpfloat_with_epsilon (actual, json_object_get_double_member (expected, key), 1e-6);
  else
    g_assert_true (isnan (actual));
}

static void
check_sample (const char *data, gsize length, JsonObject *expected)
{
  const char *const sensors[] = { "edge", "junction", "mem", "gfx", "soc" };
  const char *const figures[] = { "busy_percent", "mem_busy_percent", "power_w",
                                  "core_mhz",     "memory_mhz",       "fan_rpm" };
  g_autoptr (SpwDeviceSample) sample = spw_device_sample_new ();
  SpwGpuMetrics metrics, none = { 0 };
  JsonArray *throttle;

  g_assert_true (spw_gpu_metrics_parse (&metrics, (const guint8 *) data, length));
  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    check_figure (json_object_get_object_member (expected, "temperatures_c"), sensors[i],
                  metrics.values[SPW_METRIC_EDGE_C + i]);
  for (guint i = 0; i < G_N_ELEMENTS (figures); i++)
    check_figure (expected, figures[i], metrics.values[SPW_METRIC_BUSY_PERCENT + i]);
  if (!json_object_has_member (expected, "throttle"))
    return;

  /* The expected reasons are unfiltered, as those of a hot chip are. */
  throttle = json_object_get_array_member (expected, "throttle");
  spw_measures_set (&sample->temperatures_c, "junction", 110);
  spw_amd_throttle_read (&metrics, &none, sample);
  g_assert_cmpuint (g_strv_length (sample->throttle_reasons), ==, json_array_get_length (throttle));
  for (guint i = 0; i < json_array_get_length (throttle); i++)
    g_assert_cmpstr (sample->throttle_reasons[i], ==, json_array_get_string_element (throttle, i));
}

static void
test_real_captures (void)
{
  check_corpus ("gpu_metrics", ".bin", check_sample);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/gpu-metrics/every-fixed-layout", test_every_fixed_layout);
  g_test_add_func ("/gpu-metrics/the-tagged-layout", test_the_tagged_layout);
  g_test_add_func ("/gpu-metrics/an-unknown-version-is-refused",
                   test_an_unknown_version_is_refused);
  g_test_add_func ("/gpu-metrics/the-hotspot-is-believed-only-when-hot",
                   test_the_hotspot_is_believed_only_when_hot);
  g_test_add_func ("/gpu-metrics/a-rising-residency-is-throttling",
                   test_a_rising_residency_is_throttling);
  g_test_add_func ("/gpu-metrics/real-captures", test_real_captures);

  return g_test_run ();
}
