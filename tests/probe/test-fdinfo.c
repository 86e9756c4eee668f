/* SPDX-License-Identifier: GPL-3.0-or-later */

#include <json-glib/json-glib.h>

#include "probe/clients/spw-engine-meter.h"
#include "probe/processes/spw-procfs.h"

#include "support/spw-test.h"

/* The load of the busiest engine over the second in which @text came to be. */
static double
measure (SpwEngineMeter *meter, const char *text)
{
  g_autoptr (GArray) loads = NULL;
  SpwFdinfo info;

  spw_fdinfo_parse (&info, text);
  if (!spw_engine_meter_update (meter, &info, meter->time_us + G_USEC_PER_SEC, &loads))
    return -1;

  return fmax (spw_measures_get_max (loads), 0);
}

static void
test_old_and_new_keys_are_not_added (void)
{
  SpwFdinfo info;

  spw_fdinfo_parse (
      &info,
      "drm-memory-vram: \t9 KiB\ndrm-resident-vram:\t12 MiB\ndrm-total-vram:\t20 MiB\n"
      "drm-resident-gtt:\t4096\ndrm-memory-gtt:\t4 KiB\ndrm-resident-cpu:\t1 KiB\ndrm-resident-gds:\t7 KiB");
  g_assert_cmpint (info.memory.vram, ==, MIB (12));
  g_assert_cmpint (info.memory.vram_requested, ==, MIB (20));
  g_assert_cmpint (info.memory.gtt, ==, 5 * SPW_KIB);
}

static void
test_before_there_were_drm_keys (void)
{
  const char *text =
      "pdev:\t0000:03:00.0\npasid:\t32769\nvram mem:\t2048 kB\ngtt mem:\t1024 kB\ncpu mem:\t0 kB\ngfx0:\t5.7%\n";
  SpwEngineMeter meter = { 0 };
  SpwFdinfo info;

  spw_fdinfo_parse (&info, text);
  g_assert_cmpstr (info.address, ==, "0000:03:00.0");
  g_assert_cmpint (info.client_id, ==, 32769);
  g_assert_cmpint (info.memory.vram, ==, MIB (2));
  g_assert_cmpint (info.memory.gtt, ==, MIB (1));
  g_assert_cmpfloat_with_epsilon (measure (&meter, text), 5.07, 1e-9);
}

static void
test_the_first_of_two_client_ids_counts (void)
{
  SpwFdinfo info;

  spw_fdinfo_parse (&info, "drm-client-id:\t7\npasid:\t9\ndrm-client-id:\t8\n");
  g_assert_cmpint (info.client_id, ==, 7);
}

static void
test_a_total_alone_is_an_estimate (void)
{
  SpwFdinfo info;

  spw_fdinfo_parse (&info, "drm-total-memory:\t3 MiB\ndrm-total-cycles-rcs:\t99\n");
  g_assert_cmpint (info.memory.gtt, ==, MIB (3));
  g_assert_true (info.memory.gtt_is_estimate);
  g_assert_cmpint (info.memory.vram, ==, SPW_UNKNOWN);

  spw_fdinfo_parse (
      &info, "npu-internal-alloc:\t2 MiB\nnpu-external-alloc:\t1 MiB\ndrm-total-memory:\t4 MiB\n");
  g_assert_cmpint (info.memory.gtt, ==, MIB (3));
}

static void
test_garbage_is_unknown (void)
{
  const char *const values[] = {
    "", "-5 KiB", "5 parsecs", "1.5 MiB", "18446744073709551615", "99999999999999 MiB", "\xff"
  };

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    {
      g_autofree char *text =
          g_strconcat ("drm-total-vram:\t5 MiB\ndrm-resident-vram:\t", values[i], NULL);
      SpwFdinfo info;

      spw_fdinfo_parse (&info, text);
      g_assert_cmpint (info.memory.vram, ==, SPW_UNKNOWN);
    }
}

static void
test_load_from_nanoseconds (void)
{
  SpwEngineMeter meter = { 0 };

  g_assert_cmpfloat (measure (&meter, "drm-engine-gfx:\t1000000000 ns"), ==, -1);
  g_assert_cmpfloat (measure (&meter, "drm-engine-gfx:\t1500000000 ns"), ==, 50);
  g_assert_cmpfloat (measure (&meter, "drm-engine-gfx:\t1200000000 ns"), ==, 0);
  g_assert_cmpfloat (measure (&meter, "drm-engine-gfx:\t1750000000 ns"), ==, 25);
  g_assert_cmpfloat (
      measure (&meter, "drm-engine-gfx:\t2750000000 ns\ndrm-engine-capacity-gfx:\t2"), ==, 50);
  g_assert_cmpfloat (measure (&meter, "drm-engine-gfx:\t9750000000 ns"), ==, 100);
}

static void
test_load_from_cycles (void)
{
  SpwEngineMeter meter = { 0 }, clocked = { 0 };

  measure (&meter, "drm-cycles-rcs:\t100\ndrm-total-cycles-rcs:\t500");
  g_assert_cmpfloat (measure (&meter, "drm-cycles-rcs:\t9600100\ndrm-total-cycles-rcs:\t19200500"),
                     ==, 50);

  measure (&clocked, "drm-cycles-gpu:\t0\ndrm-maxfreq-gpu:\t800 MHz");
  g_assert_cmpfloat (measure (&clocked, "drm-cycles-gpu:\t200000000\ndrm-maxfreq-gpu:\t800 MHz"),
                     ==, 25);
}

static void
test_an_unlisted_engine_is_idle_only_on_amdgpu (void)
{
  SpwEngineMeter amd = { 0 }, other = { 0 };

  measure (&amd, "drm-driver:\tamdgpu");
  g_assert_cmpfloat (measure (&amd, "drm-driver:\tamdgpu"), ==, 0);
  g_assert_cmpfloat (measure (&amd, "drm-driver:\tamdgpu\ndrm-engine-dec:\t250000000 ns"), ==, 25);

  measure (&other, "drm-driver:\tpanfrost");
  g_assert_cmpfloat (measure (&other, "drm-driver:\tpanfrost"), ==, -1);
}

static void
test_stat_with_a_hostile_name (void)
{
  SpwProcStat stat;

  g_assert_true (spw_proc_stat_parse (
      &stat, "7 (a) Z 9\n) S 3 1 1 0 -1 64 0 0 0 0 30 12 0 0 20 0 4 0 5000 0 77 0\n"));
  g_assert_cmpstr (stat.comm, ==, "a) Z 9\n");
  g_assert_cmpint (stat.parent, ==, 3);
  g_assert_cmpint (stat.cpu_ticks, ==, 42);
  g_assert_cmpint (stat.start_ticks, ==, 5000);

  g_assert_true (spw_proc_stat_parse (&stat, "7 (cut) S 3"));
  g_assert_cmpint (stat.start_ticks, ==, SPW_UNKNOWN);
  g_assert_false (spw_proc_stat_parse (&stat, ") ("));
}

static void
check_engines (const SpwFdinfo *info, JsonObject *expected, const char *key, gsize offset)
{
  JsonObject *figures =
      json_object_has_member (expected, key) ? json_object_get_object_member (expected, key) : NULL;
  guint n_known = 0;

  for (guint i = 0; i < info->n_engines; i++)
    {
      gint64 figure = G_STRUCT_MEMBER (gint64, &info->engines[i], offset);

      n_known += spw_is_known (figure);
      if (figures != NULL)
        g_assert_cmpint (
            figure, ==,
            json_object_get_int_member_with_default (figures, info->engines[i].name, SPW_UNKNOWN));
    }
  g_assert_cmpuint (n_known, ==, figures != NULL ? json_object_get_size (figures) : 0);
}

static void
check_sample (const char *text, gsize length, JsonObject *expected)
{
  SpwFdinfo info;
  const SpwClientMemory *memory = &info.memory;

  spw_fdinfo_parse (&info, text);
  g_assert_cmpstr (info.driver, ==, json_object_get_string_member (expected, "driver"));
  g_assert_cmpstr (info.address, ==,
                   json_object_get_string_member_with_default (expected, "pci", ""));
  g_assert_cmpint (info.client_id, ==, json_object_get_int_member (expected, "client_id"));
  g_assert_cmpint (
      memory->vram, ==,
      json_object_get_int_member_with_default (expected, "vram_resident", SPW_UNKNOWN));
  g_assert_cmpint (
      memory->gtt_is_estimate ? SPW_UNKNOWN : memory->gtt, ==,
      json_object_get_int_member_with_default (expected, "system_resident", SPW_UNKNOWN));
  if (json_object_has_member (expected, "evicted"))
    g_assert_cmpint (spw_size_subtract (memory->vram_requested, memory->vram), ==,
                     json_object_get_int_member (expected, "evicted"));

  check_engines (&info, expected, "engines", offsetof (SpwGpuEngine, busy_ns));
  check_engines (&info, expected, "engine_capacity", offsetof (SpwGpuEngine, capacity));
  check_engines (&info, expected, "cycles", offsetof (SpwGpuEngine, busy_cycles));
  check_engines (&info, expected, "total_cycles", offsetof (SpwGpuEngine, total_cycles));
}

static void
test_real_captures (void)
{
  check_corpus ("fdinfo", ".txt", check_sample);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/fdinfo/old-and-new-keys-are-not-added", test_old_and_new_keys_are_not_added);
  g_test_add_func ("/fdinfo/before-there-were-drm-keys", test_before_there_were_drm_keys);
  g_test_add_func ("/fdinfo/the-first-of-two-client-ids-counts",
                   test_the_first_of_two_client_ids_counts);
  g_test_add_func ("/fdinfo/a-total-alone-is-an-estimate", test_a_total_alone_is_an_estimate);
  g_test_add_func ("/fdinfo/garbage-is-unknown", test_garbage_is_unknown);
  g_test_add_func ("/fdinfo/load-from-nanoseconds", test_load_from_nanoseconds);
  g_test_add_func ("/fdinfo/load-from-cycles", test_load_from_cycles);
  g_test_add_func ("/fdinfo/an-unlisted-engine-is-idle-only-on-amdgpu",
                   test_an_unlisted_engine_is_idle_only_on_amdgpu);
  g_test_add_func ("/fdinfo/stat-with-a-hostile-name", test_stat_with_a_hostile_name);
  g_test_add_func ("/fdinfo/real-captures", test_real_captures);

  return g_test_run ();
}
