/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/engines/spw-llama-options.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "models/formats/spw-overrides.h"
#include "models/formats/spw-shape.h"
#include "models/formats/spw-tensor-type.h"

#define MAX_SLOTS 256
#define AT SPW_OPTION_AT

static const char *
set_switch (const SpwSetting *setting)
{
  if (!spw_option_is_any (setting->value, (const char *[]){ "auto", "-1", NULL }))
    return spw_option_set_flag (setting);

  *(gint64 *) setting->member = TRUE;
  return NULL;
}

static const char *
set_every_layer (const SpwSetting *setting)
{
  const char *wanted = spw_option_set_flag (setting);

  if (wanted == NULL)
    *(gint64 *) setting->member *= SPW_ALL_LAYERS;

  return wanted;
}

static const char *
set_first_of_list (const SpwSetting *setting)
{
  g_autofree char *first = g_strndup (setting->value, strcspn (setting->value, ",/"));

  return spw_option_set_number (&(SpwSetting){ .member = setting->member, .value = first });
}

/* It adds to --cpu-moe, and so takes nothing back from that. */
static const char *
set_cpu_moe (const SpwSetting *setting)
{
  gint64 *n_layers = setting->member, before = *n_layers;
  const char *wanted = set_first_of_list (setting);

  if (before == SPW_ALL_LAYERS)
    *n_layers = before;

  return wanted;
}

static const char *
set_slots (const SpwSetting *setting)
{
  gint64 count;

  if (!spw_option_parse_number (setting->value, -1, MAX_SLOTS, &count) || count == 0)
    return _ ("a number from 1 to 256");

  *(gint64 *) setting->member = count;
  return NULL;
}

/* -1 is "auto", and -2 is "all". */
static const char *
set_layers (const SpwSetting *setting)
{
  gint64 count = g_str_equal (setting->value, "all") ? -2 : -1;

  if (!spw_option_is_any (setting->value, (const char *[]){ "auto", "all", NULL }) &&
      !spw_option_parse_number (setting->value, G_MININT32, G_MAXINT32, &count))
    return _ ("a number of layers, “all” or “auto”");

  *(gint64 *) setting->member = count < -1 ? SPW_ALL_LAYERS : count;
  return NULL;
}

static const char *
set_cache_type (const SpwSetting *setting)
{
  gint64 type = spw_tensor_type_find_for_cache (setting->value);

  if (!spw_is_known (type))
    return _ ("a cache type, like f16, q8_0 or q4_0");

  *(gint64 *) setting->member = type;
  return NULL;
}

static const char *
set_pooling (const SpwSetting *setting)
{
  setting->options->pools = !g_str_equal (setting->value, "none");
  return NULL;
}

static const char *
set_split_mode (const SpwSetting *setting)
{
  static const char *const names[] = { "layer", "none", "row", "tensor" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (setting->value, names[i]))
      {
        setting->options->split_mode = i;
        return NULL;
      }

  return _ ("“layer”, “none”, “row” or “tensor”");
}

/* A negative one means no GPU, and is kept as the number after the last. */
static const char *
set_main_gpu (const SpwSetting *setting)
{
  gint64 number;

  if (!spw_option_parse_number (setting->value, G_MININT32, SPW_MAX_MODEL_GPUS - 1, &number))
    return _ ("the number of a GPU");

  setting->options->main_gpu = number < 0 ? SPW_MAX_MODEL_GPUS : number;
  return NULL;
}

/* Fills SPW_MAX_MODEL_GPUS @proportions from "3,1" or "3/1". @text is nullable. */
gboolean
spw_llama_parse_split (const char *text, float *proportions)
{
  g_auto (GStrv) words = g_strsplit_set (text != NULL ? text : "", ",/", SPW_MAX_MODEL_GPUS + 1);
  guint n_read = 0;

  memset (proportions, 0, SPW_MAX_MODEL_GPUS * sizeof *proportions);
  for (guint i = 0; words[i] != NULL; i++)
    {
      char *end;
      double value = g_ascii_strtod (g_strstrip (words[i]), &end);

      if (*end != '\0' || !(value >= 0 && value <= (double) SPW_SIZE_MAX) ||
          n_read == SPW_MAX_MODEL_GPUS)
        return FALSE;
      if (*words[i] != '\0')
        proportions[n_read++] = (float) value;
    }

  return TRUE;
}

static const char *
set_split (const SpwSetting *setting)
{
  float proportions[SPW_MAX_MODEL_GPUS];

  return spw_llama_parse_split (setting->value, proportions)
             ? spw_option_set_text (setting)
             : _ ("a list of up to 16 proportions, like 3,1");
}

static const char *
set_devices (const SpwSetting *setting)
{
  g_auto (GStrv) names = g_strsplit (setting->value, ",", -1);

  if (strstr (setting->value, "RPC") != NULL)
    return spw_option_set_uncovered (setting);

  for (guint i = 0; !g_str_equal (setting->value, "none") && names[i] != NULL; i++)
    if (spw_parse_device_number (g_strstrip (names[i])) < 0)
      return _ ("a list of devices, like CUDA0,CUDA1, or “none”");

  return spw_option_set_text (setting);
}

static void
append_override (char **list, const char *override)
{
  g_autofree char *before = *list;

  *list = before != NULL ? g_strjoin (",", before, override, NULL) : g_strdup (override);
}

/* The first override that matches wins, and an earlier --n-cpu-moe is one of them. */
static const char *
add_overrides (const SpwSetting *setting)
{
  SpwLoadOptions *options = setting->options;
  gint64 n_layers =
      setting->member == &options->overrides ? options->cpu_moe : options->draft_cpu_moe;
  g_autoptr (GString) experts = g_string_new ("blk\\.(0");

  for (gint64 i = 1; i < MIN (n_layers, SPW_MAX_LAYERS); i++)
    g_string_append_printf (experts, "|%d", (int) i);
  g_string_append (experts, ")\\.ffn_(up|down|gate|gate_up)_(ch)?exps=CPU");

  if (n_layers > 0)
    append_override (setting->member, experts->str);
  append_override (setting->member, setting->value);
  return NULL;
}

/* Each is a path, after which --lora-scaled has a colon and a number. */
static const char *
add_adapters (const SpwSetting *setting)
{
  g_auto (GStrv) paths = g_strsplit (setting->value, ",", -1);

  for (guint i = 0; paths[i] != NULL; i++)
    {
      char *colon = strrchr (paths[i], ':');

      if (colon != NULL && g_str_has_suffix (setting->key, "scaled"))
        *colon = '\0';
      spw_words_add (&setting->options->adapters, paths[i]);
    }

  return NULL;
}

/* They add to those before. The kinds that go by n-grams take no memory on a GPU. */
static const char *
set_draft_kinds (const SpwSetting *setting)
{
  g_auto (GStrv) kinds = g_strsplit (setting->value, ",", -1);

  for (guint i = 0; kinds[i] != NULL; i++)
    if (spw_option_is_any (kinds[i], (const char *[]){ "draft-mtp", "mtp", "none", NULL }))
      setting->options->drafts_itself = g_str_has_suffix (kinds[i], "mtp");
    else if (!g_str_has_prefix (kinds[i], "ngram") && !g_str_equal (kinds[i], "draft-simple"))
      spw_option_set_uncovered (setting);

  return NULL;
}

static const SpwOption table[] = {
  { { "c", "ctx-size", "CTX_SIZE" }, spw_option_set_number, AT (context) },
  { { "kv-unified-per-slot", "KV_UNIFIED_PER_SLOT" }, spw_option_set_count, AT (slot_context) },
  { { "b", "batch-size", "BATCH" }, spw_option_set_count, AT (batch) },
  { { "ub", "ubatch-size", "UBATCH" }, spw_option_set_count, AT (ubatch) },
  { { "np", "parallel", "N_PARALLEL" }, set_slots, AT (slots) },
  { { "kvu", "kv-unified", "KV_UNIFIED" }, spw_option_set_flag, AT (is_unified), SPW_OPTION_FLAG },
  { { "no-kvu", "no-kv-unified" }, spw_option_set_negation, AT (is_unified), SPW_OPTION_FLAG },
  { { "ctk", "cache-type-k", "CACHE_TYPE_K" }, set_cache_type, AT (k_type) },
  { { "ctv", "cache-type-v", "CACHE_TYPE_V" }, set_cache_type, AT (v_type) },
  { { "fa", "flash-attn", "FLASH_ATTN" }, set_switch, AT (flash), SPW_OPTION_SWITCH },
  { { "ngl", "gpu-layers", "n-gpu-layers", "N_GPU_LAYERS" }, set_layers, AT (gpu_layers) },
  { { "ncmoe", "n-cpu-moe", "N_CPU_MOE" }, set_cpu_moe, AT (cpu_moe) },
  { { "cmoe", "cpu-moe", "CPU_MOE" }, set_every_layer, AT (cpu_moe), SPW_OPTION_FLAG },
  { { "moe-cache-mib", "MOE_CACHE_MIB" },
    spw_option_set_number,
    AT (moe_cache_mib),
    SPW_OPTION_RARE },
  { { "swa-full", "SWA_FULL" }, spw_option_set_flag, AT (swa_full), SPW_OPTION_FLAG },
  { { "kvo", "kv-offload", "KV_OFFLOAD" },
    spw_option_set_flag,
    AT (offloads_cache),
    SPW_OPTION_FLAG },
  { { "nkvo", "no-kv-offload", "NO_KV_OFFLOAD" },
    spw_option_set_negation,
    AT (offloads_cache),
    SPW_OPTION_FLAG },
  { { "mmproj-offload", "MMPROJ_OFFLOAD" },
    spw_option_set_flag,
    AT (offloads_projector),
    SPW_OPTION_FLAG },
  { { "no-mmproj-offload", "NO_MMPROJ_OFFLOAD" },
    spw_option_set_negation,
    AT (offloads_projector),
    SPW_OPTION_FLAG },
  { { "mmproj-auto", "MMPROJ_AUTO" }, spw_option_set_flag, AT (uses_projector), SPW_OPTION_FLAG },
  { { "no-mmproj", "no-mmproj-auto", "NO_MMPROJ" },
    spw_option_set_negation,
    AT (uses_projector),
    SPW_OPTION_FLAG },
  { { "embedding", "embeddings", "EMBEDDINGS" },
    spw_option_set_flag,
    AT (embeds),
    SPW_OPTION_FLAG },
  { { "pooling", "POOLING" }, set_pooling },
  { { "fit", "FIT" }, set_switch, AT (fit), SPW_OPTION_SWITCH },
  { { "fitt", "fit-target", "FIT_TARGET" }, set_first_of_list, AT (fit_target_mib) },
  { { "fitc", "fit-ctx", "FIT_CTX" }, spw_option_set_count, AT (fit_context) },

  { { "m", "model", "MODEL" }, spw_option_set_text, AT (model) },
  { { "mm", "mmproj", "MMPROJ" }, spw_option_set_text, AT (projector) },
  { { "hf", "hfr", "hf-repo", "HF_REPO" }, spw_option_set_text, AT (repository) },
  { { "hff", "hf-file", "HF_FILE" }, spw_option_set_text, AT (repository_file) },
  { { "a", "alias", "ALIAS" }, spw_option_set_text, AT (alias) },
  { { "models-dir", "MODELS_DIR" }, spw_option_set_text, AT (models_dir) },
  { { "models-preset", "MODELS_PRESET" }, spw_option_set_text, AT (models_preset) },
  { { "lora", "lora-scaled" }, add_adapters, .flags = SPW_OPTION_RARE },

  { { "dev", "device", "DEVICE" }, set_devices, AT (devices), SPW_OPTION_RARE },
  { { "sm", "split-mode", "SPLIT_MODE" }, set_split_mode, .flags = SPW_OPTION_RARE },
  { { "ts", "tensor-split", "TENSOR_SPLIT" }, set_split, AT (tensor_split), SPW_OPTION_RARE },
  { { "mg", "main-gpu", "MAIN_GPU" }, set_main_gpu, .flags = SPW_OPTION_RARE },
  { { "ot", "override-tensor", "OVERRIDE_TENSOR" },
    add_overrides,
    AT (overrides),
    SPW_OPTION_RARE },

  { { "md", "model-draft", "spec-draft-model", "MODEL_DRAFT", "SPEC_DRAFT_MODEL" },
    spw_option_set_text,
    AT (draft),
    SPW_OPTION_RARE },
  { { "hfd", "hfrd", "hf-repo-draft", "spec-draft-hf", "HFD_REPO", "SPEC_DRAFT_HF_REPO" },
    spw_option_set_text,
    AT (draft_repository),
    SPW_OPTION_RARE },
  { { "spec-type", "SPEC_TYPE" }, set_draft_kinds, .flags = SPW_OPTION_RARE },
  { { "spec-draft-n-max", "draft-max", "SPEC_DRAFT_N_MAX" },
    spw_option_set_number,
    AT (draft_tokens),
    SPW_OPTION_RARE },
  { { "ctkd", "cache-type-k-draft", "spec-draft-type-k", "SPEC_DRAFT_CACHE_TYPE_K" },
    set_cache_type,
    AT (draft_k_type),
    SPW_OPTION_RARE },
  { { "ctvd", "cache-type-v-draft", "spec-draft-type-v", "SPEC_DRAFT_CACHE_TYPE_V" },
    set_cache_type,
    AT (draft_v_type),
    SPW_OPTION_RARE },
  { { "ngld", "gpu-layers-draft", "n-gpu-layers-draft", "spec-draft-ngl", "N_GPU_LAYERS_DRAFT" },
    set_layers,
    AT (draft_gpu_layers),
    SPW_OPTION_RARE },
  { { "ncmoed", "n-cpu-moe-draft", "spec-draft-ncmoe", "spec-draft-n-cpu-moe",
      "SPEC_DRAFT_N_CPU_MOE" },
    set_cpu_moe,
    AT (draft_cpu_moe),
    SPW_OPTION_RARE },
  { { "cmoed", "cpu-moe-draft", "spec-draft-cpu-moe", "SPEC_DRAFT_CPU_MOE" },
    set_every_layer,
    AT (draft_cpu_moe),
    SPW_OPTION_FLAG | SPW_OPTION_RARE },
  { { "devd", "device-draft", "spec-draft-device" },
    set_devices,
    AT (draft_devices),
    SPW_OPTION_RARE },
  { { "otd", "override-tensor-draft", "spec-draft-override-tensor" },
    add_overrides,
    AT (draft_overrides),
    SPW_OPTION_RARE },

  { { "rpc", "RPC" }, spw_option_set_uncovered, .flags = SPW_OPTION_RARE },
  { { "override-kv", "d", "n-depth" }, spw_option_set_uncovered, .flags = SPW_OPTION_RARE },
  { { "ncffn", "n-cpu-ffn", "N_CPU_FFN" }, spw_option_set_uncovered, .flags = SPW_OPTION_RARE },
  { { "mmproj-device", "mmproj-url", "mmu", "MMPROJ_DEVICE", "MMPROJ_URL" },
    spw_option_set_uncovered,
    .flags = SPW_OPTION_RARE },
  { { "mv", "model-vocoder", "hfv", "hfrv", "hf-repo-v", "HF_REPO_V" },
    spw_option_set_uncovered,
    .flags = SPW_OPTION_RARE },
  { { NULL } },
};

const SpwSyntax spw_llama_syntax = { .options = table, .variable_prefix = "LLAMA_ARG_" };

gboolean
spw_llama_set_option (SpwLoadOptions *options, const char *key, const char *value, GError **error)
{
  return spw_syntax_set (&spw_llama_syntax, options, key, value, error);
}
