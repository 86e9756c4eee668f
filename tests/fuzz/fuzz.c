/* SPDX-License-Identifier: GPL-3.0-or-later */

/* libFuzzer's way into our parsers. SPILLWAY_FUZZ names the one to drive. */

#include <stdlib.h>
#include <unistd.h>

#include "base/json/spw-json-values.h"
#include "base/spw-since.h"
#include "client/protocol/spw-protocol.h"
#include "client/spw-options.h"
#include "history/spw-entry.h"
#include "history/spw-history-json.h"
#include "models/engines/spw-yaml.h"
#include "models/fit/spw-fit-json.h"
#include "models/formats/spw-model-file.h"
#include "models/spw-search.h"
#include "probe/clients/spw-engine-meter.h"
#include "probe/drivers/amd/spw-amd-throttle.h"
#include "probe/drivers/amd/spw-kfd.h"
#include "probe/processes/spw-label.h"
#include "probe/processes/spw-listeners.h"
#include "probe/servers/spw-server-kind.h"
#include "probe/spw-names.h"
#include "rules/spw-rules.h"
#include "snapshot/spw-json.h"
#include "snapshot/wording/spw-model-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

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
  g_autofree char *json = spw_snapshot_to_json (snapshot, verdict, NULL, SPW_JSON_BRIEF_COMMANDS);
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
    g_free (spw_describe_model (snapshot, snapshot->models->pdata[i]));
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
      for (guint j = 0; j < SPW_MAX_FOLLOW_UPS && kind->follow_ups[j].parse != NULL; j++)
        kind->follow_ups[j].parse (reply, model);
    }
}

static void
fuzz_replies (const char *text, gsize length)
{
  g_autoptr (JsonNode) json = spw_json_parse (text, length, NULL);

  for (guint i = 0; spw_server_kind_get (i) != NULL; i++)
    for (const SpwServerKind *kind = spw_server_kind_get (i); kind != NULL; kind = kind->older)
      use_reply (kind, &(SpwReply){ length % 2 == 0 ? 200 : 503, json });
}

/* The input is every message of the protocol at once. */
static void
fuzz_protocol (const char *text, gsize length)
{
  g_autoptr (JsonNode) json = spw_json_parse (text, length, NULL);
  g_autoptr (SpwSubscription) subscription = spw_subscription_from_json (json);
  g_autoptr (SpwHistoryRange) range = spw_history_range_from_question (json);
  g_autoptr (SpwRemedy) remedy = spw_remedy_from_node (spw_json_get_member (json, "remedy"));
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_from_json (text, length, NULL);
  g_autoptr (SpwVerdict) verdict = NULL;
  SpwAction action;

  g_string_free (spw_subscription_to_message (subscription), TRUE);
  spw_message_read_action (json, &action);
  if (range != NULL)
    {
      spw_history_range_read_page (range, json);
      spw_history_range_finish (range);
    }

  if (snapshot != NULL)
    verdict = spw_verdict_from_node (spw_json_get_member (json, "verdict"), snapshot);
  if (verdict != NULL)
    use_snapshot (snapshot, verdict);
}

/* On two GPUs that are too small, so that every kind of advice is worked out. */
static void
use_entry (const SpwCatalogEntry *entry)
{
  SpwFitGpu gpu = { .capacity = 4 * SPW_GIB,
                    .free = SPW_GIB,
                    .margin = 500 * SPW_MIB,
                    .overhead = SPW_UNKNOWN,
                    .learned_overhead = SPW_UNKNOWN };
  g_autoptr (GArray) gpus = g_array_append_vals (spw_fit_gpus_new (), (SpwFitGpu[]){ gpu, gpu }, 2);
  g_auto (SpwFit) fit = { 0 };

  assert_clean (entry->shape->architecture);
  spw_fit_judge (&fit,
                 &(SpwFitQuestion){ .entry = entry, .options = &entry->options, .named = gpus });
  g_assert (fit.total.need >= 0 && fit.total.weights >= 0 && fit.total.cache >= 0);
  g_free (spw_fit_to_json (&fit));
}

static void
write_in_root (const char *name, const char *text, gsize length)
{
  g_autofree char *path = g_build_filename (g_getenv ("SPILLWAY_FUZZ_ROOT"), name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);

  g_mkdir_with_parents (folder, 0755);
  g_assert (
      g_file_set_contents_full (path, text, (gssize) length, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

/* Judges the model at @name for each engine that takes its format. */
static void
use_model (const char *name, const char *overrides)
{
  static const char *const engines[] = { "llama.cpp", "transformers", "vllm", "sglang" };
  g_autofree char *path = g_build_filename (g_getenv ("SPILLWAY_FUZZ_ROOT"), name, NULL);
  g_autoptr (SpwCatalogEntry) entry = spw_catalog_entry_new ();
  g_autoptr (GError) error = NULL;

  entry->shape =
      spw_model_file_read (&spw_disk, path, &(SpwGgufChanges){ .overrides = overrides }, &error);
  if (entry->shape == NULL)
    assert_clean (error->message);

  for (guint i = 0; entry->shape != NULL && i < G_N_ELEMENTS (engines); i++)
    {
      g_free (entry->options.engine);
      entry->options.engine = g_strdup (engines[i]);
      if (spw_engine_get (&entry->options)->format == entry->shape->format &&
          !spw_shape_is_projector (entry->shape))
        use_entry (entry);
    }
}

/* The input is a header. A hole after it has room for the tensors. */
static void
fuzz_gguf (const char *text, gsize length)
{
  g_autofree char *path = g_build_filename (g_getenv ("SPILLWAY_FUZZ_ROOT"), "a.gguf", NULL);

  write_in_root ("a.gguf", text, length);
  g_assert (truncate (path, (off_t) length + SPW_MIB) == 0);
  use_model ("a.gguf", length % 2 == 0 ? NULL : "ffn_up=CPU,attn_q=CUDA1");
}

/* The input is a configuration, an index and a file of tensors, with a form feed after each of the
 * first two. The configuration is also read as that of a diffusion model. */
static void
fuzz_safetensors (const char *text, gsize length)
{
  const char *index = memchr (text, '\f', length), *end = text + length;
  const char *tensors = index != NULL ? memchr (index + 1, '\f', end - index - 1) : NULL;

  if (tensors == NULL)
    return;

  write_in_root ("model/config.json", text, index - text);
  write_in_root ("model/model.safetensors.index.json", index + 1, tensors - index - 1);
  write_in_root ("model/a.safetensors", tensors + 1, end - tensors - 1);
  use_model ("model", NULL);

  write_in_root ("pipeline/model_index.json", text, index - text);
  write_in_root ("pipeline/unet/model.safetensors", tensors + 1, end - tensors - 1);
  use_model ("pipeline", NULL);
}

static void
fuzz_presets (const char *text, gsize length)
{
  g_autoptr (SpwPreset) preset = spw_preset_parse (text, NULL);
  g_auto (GStrv) words = g_strsplit (text, " ", 32);
  g_autoptr (SpwCatalogEntry) entry = spw_catalog_entry_new ();
  const char *name = SPW_PRESET_ALL;

  for (guint i = 0; preset != NULL && name != NULL; name = spw_preset_get_name (preset, i++))
    spw_preset_apply (preset, name, &entry->options, NULL);

  for (guint i = 0; words[i] != NULL && entry->options.engine == NULL; i++)
    if (spw_engine_find_by_program (words[i]) != NULL)
      entry->options.engine = g_strdup (spw_engine_find_by_program (words[i])->name);

  spw_syntax_read_yaml (spw_engine_get (&entry->options)->syntax, &entry->options, text, NULL);
  spw_syntax_read_arguments (spw_engine_get (&entry->options)->syntax, &entry->options,
                             (const char *const *) words, NULL);
  entry->shape = spw_shape_new ("llama", 2);
  entry->shape->layers[1] = (SpwLayer){ .weights = SPW_GIB, .k_elements = 128, .v_elements = 128 };
  entry->draft = entry->options.draft != NULL ? spw_shape_new ("llama", 1) : NULL;
  use_entry (entry);
}

/* Ollama's manifests, and what an agent is asked and answers. */
static void
fuzz_manifests (const char *text, gsize length)
{
  g_autoptr (JsonNode) json = spw_json_parse (text, length, NULL);
  g_autoptr (SpwCatalogEntry) entry = spw_catalog_entry_new ();
  g_autoptr (SpwCatalog) catalog = spw_catalog_from_json (text, NULL);
  g_auto (SpwQuery) query = { NULL };

  entry->name = g_strdup ("a");
  spw_ollama_read_manifest (entry, "/nonexistent", json);
  g_assert (entry->path != NULL ? strstr (entry->path, "..") == NULL : entry->problem != NULL);

  spw_query_parse (&query, text, NULL);
  for (guint i = 0; catalog != NULL && i < catalog->entries->len; i++)
    if (((SpwCatalogEntry *) catalog->entries->pdata[i])->shape != NULL)
      use_entry (catalog->entries->pdata[i]);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  static const struct
  {
    const char *name;
    Target run;
  } targets[] = {
    { "fdinfo", fuzz_fdinfo },
    { "gpu-metrics", fuzz_gpu_metrics },
    { "proc", fuzz_proc },
    { "kfd", fuzz_kfd },
    { "ids", fuzz_ids },
    { "sizes", fuzz_sizes },
    { "snapshots", fuzz_snapshots },
    { "replies", fuzz_replies },
    { "protocol", fuzz_protocol },
    { "gguf", fuzz_gguf },
    { "safetensors", fuzz_safetensors },
    { "presets", fuzz_presets },
    { "manifests", fuzz_manifests },
  };
  g_autofree char *text =
      g_string_free (g_string_new_len ((const char *) data, (gssize) size), FALSE);

  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  for (guint i = 0; i < G_N_ELEMENTS (targets); i++)
    if (g_strcmp0 (g_getenv ("SPILLWAY_FUZZ"), targets[i].name) == 0)
      {
        targets[i].run (text, size);
        return 0;
      }

  abort ();
}
