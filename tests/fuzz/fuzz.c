/* SPDX-License-Identifier: GPL-3.0-or-later */

/* libFuzzer's way into our parsers. SPILLWAY_FUZZ names the one to drive. */

#include <stdlib.h>

#include "config/spw-options.h"
#include "history/spw-entry.h"
#include "probe/clients/spw-engine-meter.h"
#include "probe/drivers/amd/spw-amd-throttle.h"
#include "probe/drivers/amd/spw-kfd.h"
#include "probe/processes/spw-label.h"
#include "probe/processes/spw-listeners.h"
#include "probe/spw-names.h"
#include "rules/spw-rules.h"
#include "servers/spw-server-kind.h"
#include "snapshot/spw-json.h"
#include "sources/remote/spw-agent-protocol.h"
#include "util/spw-json-values.h"
#include "util/spw-since.h"
#include "wording/spw-model-phrases.h"
#include "wording/spw-trouble-phrases.h"

typedef void (*Target) (const char *text, gsize length);

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

static void
assert_clean (const char *text)
{
  g_assert (text == NULL ||
            (g_utf8_validate (text, -1, NULL) && strpbrk (text, "\n\r\033") == NULL));
}

static void
fuzz_fdinfo (const char *text, gsize length)
{
  SpwEngineMeter meter = { 0 };
  g_autoptr (GArray) loads = NULL;
  SpwFdinfo info;

  for (int half = 0; half < 2; half++)
    {
      spw_fdinfo_parse (&info, text + half * length / 2);
      spw_engine_meter_update (&meter, &info, 1 + half * G_USEC_PER_SEC, &loads);
      g_assert (info.memory.vram >= SPW_UNKNOWN && info.memory.gtt >= SPW_UNKNOWN &&
                !(spw_measures_get_max (loads) > 100));
    }
}

static void
fuzz_gpu_metrics (const char *text, gsize length)
{
  g_autofree guint8 *exact = g_memdup2 (text, length);
  g_autoptr (SpwDeviceSample) sample = spw_device_sample_new ();
  SpwGpuMetrics metrics = { 0 }, before = { 0 };

  if (spw_gpu_metrics_parse (&metrics, exact, length))
    spw_amd_throttle_read (&metrics, &before, sample);
}

/* The input is a stat file, a cgroup file and a line of sockets at once; behind a NUL, a command
 * line. */
static void
fuzz_proc (const char *text, gsize length)
{
  static SpwDesktopApps *apps;
  g_autoptr (SpwProcessSample) process = spw_process_sample_new (1);
  g_autoptr (GArray) sockets = g_array_new (FALSE, FALSE, sizeof (SpwSocket));
  const char *arguments[16] = { NULL };
  SpwProcStat stat;

  for (gsize at = strlen (text) + 1, n = 0; at < length && n + 1 < G_N_ELEMENTS (arguments);
       at += strlen (text + at) + 1)
    arguments[n++] = text + at;

  apps = apps != NULL ? apps : spw_desktop_apps_new ();
  spw_proc_stat_parse (&stat, text);
  spw_sockets_parse_line (sockets, text);
  spw_label_apply (
      &(SpwLabelFacts){ stat.comm, arguments, text, arguments[0], stat.is_in_terminal }, apps,
      process);
  assert_clean (process->label);
  assert_clean (process->name);
  assert_clean (process->command);
  assert_clean (process->unit);
  assert_clean (process->container);
}

/* KFD's files are read from a sysroot, which SPILLWAY_FUZZ_ROOT has ready. */
static void
fuzz_kfd (const char *text, gsize length)
{
  static const char *const names[] = { "properties", "mem_banks/0/properties",
                                       "io_links/0/properties" };
  g_autoptr (SpwGpu) gpu = spw_gpu_new (g_getenv ("SPILLWAY_FUZZ_ROOT"), "0000:03:00.0");
  g_autoptr (SpwDeviceSample) sample = spw_device_sample_new ();
  SpwKfd *kfd;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path =
          g_build_filename (gpu->sysroot, "sys/class/kfd/kfd/topology/nodes/1", names[i], NULL);

      g_assert (g_file_set_contents_full (path, text, (gssize) length, G_FILE_SET_CONTENTS_NONE,
                                          0644, NULL));
    }

  kfd = spw_kfd_find (gpu);
  if (kfd == NULL)
    return;

  spw_kfd_read_memory (kfd, sample);
  spw_kfd_read_links (kfd, gpu->sysroot, &sample->link_hops);
  g_assert (sample->vram_total >= SPW_UNKNOWN);
  spw_kfd_free (kfd);
}

static void
fuzz_ids (const char *text, gsize length)
{
  g_autofree char *amd = spw_names_parse_amdgpu_ids (text, 0x7480, 0xc0);
  g_autofree char *pci = spw_names_parse_pci_ids (text, 0x1002, 0x7480);

  assert_clean (amd);
  assert_clean (pci);
}

/* All that people type. */
static void
fuzz_sizes (const char *text, gsize length)
{
  g_autoptr (GDateTime) now = g_date_time_new_from_unix_utc (1800000000);
  g_autofree char *url = spw_server_url_parse (text, NULL);
  g_autofree char *key_name = url != NULL ? spw_server_url_get_key_name (url) : NULL;
  double seconds;
  gint64 time_ms;
  SpwSize size;

  g_assert (!spw_size_parse (text, &size, NULL) || spw_size_resolve (&size, SPW_GIB) >= 0);
  g_assert (!spw_parse_seconds (text, &seconds) || seconds >= 0);
  g_assert (!spw_parse_since (text, now, &time_ms, NULL) || time_ms >= 0);
  g_assert (key_name == NULL || strchr (key_name, '/') == NULL);
}

static void
use_snapshot (SpwSnapshot *snapshot, const SpwVerdict *verdict)
{
  g_autofree char *json = spw_snapshot_to_json (snapshot, verdict, NULL);
  g_autoptr (SpwSnapshot) copy = spw_snapshot_from_json (json, strlen (json), NULL);
  g_autoptr (GHashTable) names = spw_holder_names_new ();

  g_assert (copy != NULL);
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      g_autofree char *trouble =
          spw_describe_situation (snapshot, snapshot->devices->pdata[i], &verdict->devices[i]);

      assert_clean (trouble);
      spw_entry_unref (
          spw_entry_new (snapshot, snapshot->devices->pdata[i], &verdict->devices[i], names));
    }

  for (guint i = 0; i < snapshot->models->len; i++)
    g_free (spw_describe_model (snapshot->models->pdata[i]));
}

static void
fuzz_snapshots (const char *text, gsize length)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", 4);
  g_autoptr (SpwRules) rules = spw_rules_new ();
  g_autoptr (SpwPolicy) policy = spw_policy_new ();

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_autoptr (SpwSnapshot) snapshot = spw_snapshot_from_json (lines[i], strlen (lines[i]), NULL);
      g_autoptr (SpwVerdict) verdict =
          snapshot != NULL ? spw_rules_judge (rules, snapshot, policy) : NULL;

      if (snapshot != NULL)
        use_snapshot (snapshot, verdict);
    }
}

static void
use_reply (const SpwServerKind *kind, const SpwReply *reply)
{
  g_autoptr (GPtrArray) models = spw_served_models_new ();

  kind->parse_list (reply, models);
  for (guint i = 0; i < models->len; i++)
    {
      SpwServedModel *model = g_ptr_array_index (models, i);
      g_autoptr (SpwRequest) request = model->can_unload ? kind->ask_unload (model) : NULL;

      g_assert (request == NULL ||
                (!g_str_has_suffix (request->path, "/") && strstr (request->path, "/../") == NULL));
      if (kind->parse_more != NULL)
        kind->parse_more (reply, model);
    }
}

static void
fuzz_replies (const char *text, gsize length)
{
  g_autoptr (JsonNode) json = spw_json_parse (text, length, NULL);
  g_auto (SpwAgentRequest) request = { 0 };
  SpwOutcome outcome;

  for (guint i = 0; spw_server_kind_get (i) != NULL; i++)
    for (const SpwServerKind *kind = spw_server_kind_get (i); kind != NULL; kind = kind->older)
      use_reply (kind, &(SpwReply){ length % 2 == 0 ? 200 : 503, json });

  spw_agent_request_parse (&request, text, NULL);
  spw_agent_reply_parse (text, NULL, &outcome, NULL);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  static const char *const names[] = { "fdinfo", "gpu-metrics", "proc",      "kfd",
                                       "ids",    "sizes",       "snapshots", "replies" };
  static const Target targets[] = { fuzz_fdinfo, fuzz_gpu_metrics, fuzz_proc,      fuzz_kfd,
                                    fuzz_ids,    fuzz_sizes,       fuzz_snapshots, fuzz_replies };
  g_autofree char *text =
      g_string_free (g_string_new_len ((const char *) data, (gssize) size), FALSE);

  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_strcmp0 (g_getenv ("SPILLWAY_FUZZ"), names[i]) == 0)
      {
        targets[i](text, size);
        return 0;
      }

  abort ();
}
