/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/engines/spw-load-options.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "base/spw-text.h"
#include "models/formats/spw-tensor-type.h"

#define VARIABLE_PREFIX "LLAMA_ARG_"
#define MAX_SLOTS 256
#define MAX_IGNORED 32

const SpwField spw_load_options_fields[] = {
  SPW_FIELD (SpwLoadOptions, context, COUNT),
  SPW_FIELD (SpwLoadOptions, batch, COUNT),
  SPW_FIELD (SpwLoadOptions, ubatch, COUNT),
  SPW_FIELD (SpwLoadOptions, slots, COUNT),
  SPW_FIELD (SpwLoadOptions, is_unified, COUNT),
  SPW_FIELD (SpwLoadOptions, k_type, COUNT),
  SPW_FIELD (SpwLoadOptions, v_type, COUNT),
  SPW_FIELD (SpwLoadOptions, flash, COUNT),
  SPW_FIELD (SpwLoadOptions, gpu_layers, COUNT),
  SPW_FIELD (SpwLoadOptions, cpu_moe, COUNT),
  SPW_FIELD (SpwLoadOptions, swa_full, COUNT),
  SPW_FIELD (SpwLoadOptions, offloads_cache, COUNT),
  SPW_FIELD (SpwLoadOptions, offloads_projector, COUNT),
  SPW_FIELD (SpwLoadOptions, uses_projector, COUNT),
  SPW_FIELD (SpwLoadOptions, all_logits, COUNT),
  SPW_FIELD (SpwLoadOptions, fit, COUNT),
  SPW_FIELD (SpwLoadOptions, fit_target_mib, COUNT),
  SPW_FIELD (SpwLoadOptions, fit_context, COUNT),
  SPW_FIELD (SpwLoadOptions, model, TEXT),
  SPW_FIELD (SpwLoadOptions, projector, TEXT),
  SPW_FIELD (SpwLoadOptions, repository, TEXT),
  SPW_FIELD (SpwLoadOptions, repository_file, TEXT),
  SPW_FIELD (SpwLoadOptions, alias, TEXT),
  SPW_FIELD (SpwLoadOptions, models_dir, TEXT),
  SPW_FIELD (SpwLoadOptions, models_preset, TEXT),
  SPW_FIELD (SpwLoadOptions, uncovered_values, TEXT),
  SPW_FIELD (SpwLoadOptions, uncovered, WORDS),
  SPW_FIELD (SpwLoadOptions, ignored, WORDS),
  { NULL },
};

/* On a command line, the first three take no value. */
typedef enum
{
  KIND_FLAG,
  KIND_NEGATION,
  KIND_EVERY_LAYER,
  KIND_SWITCH, /* on, off or auto; older releases take no value */
  KIND_COUNT,  /* 0 leaves the choice to llama.cpp */
  KIND_AMOUNT, /* the first of a list */
  KIND_SLOTS,
  KIND_LAYERS,
  KIND_CACHE_TYPE,
  KIND_TEXT,
  KIND_UNCOVERED,
} Kind;

typedef struct
{
  const char *names[5]; /* without dashes, and the variable's without its prefix */
  Kind kind;
  gsize offset;
} Option;

#define AT(member) offsetof (SpwLoadOptions, member)

static const Option options[] = {
  { { "c", "ctx-size", "CTX_SIZE" }, KIND_COUNT, AT (context) },
  { { "b", "batch-size", "BATCH" }, KIND_COUNT, AT (batch) },
  { { "ub", "ubatch-size", "UBATCH" }, KIND_COUNT, AT (ubatch) },
  { { "np", "parallel", "N_PARALLEL" }, KIND_SLOTS, AT (slots) },
  { { "kvu", "kv-unified", "KV_UNIFIED" }, KIND_FLAG, AT (is_unified) },
  { { "no-kvu", "no-kv-unified" }, KIND_NEGATION, AT (is_unified) },
  { { "ctk", "cache-type-k", "CACHE_TYPE_K" }, KIND_CACHE_TYPE, AT (k_type) },
  { { "ctv", "cache-type-v", "CACHE_TYPE_V" }, KIND_CACHE_TYPE, AT (v_type) },
  { { "fa", "flash-attn", "FLASH_ATTN" }, KIND_SWITCH, AT (flash) },
  { { "ngl", "gpu-layers", "n-gpu-layers", "N_GPU_LAYERS" }, KIND_LAYERS, AT (gpu_layers) },
  { { "ncmoe", "n-cpu-moe", "N_CPU_MOE" }, KIND_AMOUNT, AT (cpu_moe) },
  { { "cmoe", "cpu-moe", "CPU_MOE" }, KIND_EVERY_LAYER, AT (cpu_moe) },
  { { "swa-full", "SWA_FULL" }, KIND_FLAG, AT (swa_full) },
  { { "kvo", "kv-offload", "KV_OFFLOAD" }, KIND_FLAG, AT (offloads_cache) },
  { { "nkvo", "no-kv-offload", "NO_KV_OFFLOAD" }, KIND_NEGATION, AT (offloads_cache) },
  { { "mmproj-offload", "MMPROJ_OFFLOAD" }, KIND_FLAG, AT (offloads_projector) },
  { { "no-mmproj-offload", "NO_MMPROJ_OFFLOAD" }, KIND_NEGATION, AT (offloads_projector) },
  { { "mmproj-auto", "MMPROJ_AUTO" }, KIND_FLAG, AT (uses_projector) },
  { { "no-mmproj", "no-mmproj-auto", "NO_MMPROJ" }, KIND_NEGATION, AT (uses_projector) },
  { { "embedding", "embeddings", "EMBEDDINGS" }, KIND_FLAG, AT (all_logits) },
  { { "fit", "FIT" }, KIND_SWITCH, AT (fit) },
  { { "fitt", "fit-target", "FIT_TARGET" }, KIND_AMOUNT, AT (fit_target_mib) },
  { { "fitc", "fit-ctx", "FIT_CTX" }, KIND_COUNT, AT (fit_context) },
  { { "m", "model", "MODEL" }, KIND_TEXT, AT (model) },
  { { "mm", "mmproj", "MMPROJ" }, KIND_TEXT, AT (projector) },
  { { "hf", "hfr", "hf-repo", "HF_REPO" }, KIND_TEXT, AT (repository) },
  { { "hff", "hf-file", "HF_FILE" }, KIND_TEXT, AT (repository_file) },
  { { "a", "alias", "ALIAS" }, KIND_TEXT, AT (alias) },
  { { "models-dir", "MODELS_DIR" }, KIND_TEXT, AT (models_dir) },
  { { "models-preset", "MODELS_PRESET" }, KIND_TEXT, AT (models_preset) },
  { { "ot", "override-tensor", "OVERRIDE_TENSOR" }, KIND_UNCOVERED },
  { { "lora", "lora-scaled", "override-kv" }, KIND_UNCOVERED },
  { { "md", "model-draft", "spec-draft-model", "MODEL_DRAFT" }, KIND_UNCOVERED },
  { { "hfd", "hfrd", "hf-repo-draft", "spec-type" }, KIND_UNCOVERED },
  { { "ts", "tensor-split", "TENSOR_SPLIT" }, KIND_UNCOVERED },
  { { "sm", "split-mode", "SPLIT_MODE" }, KIND_UNCOVERED },
  { { "dev", "device", "DEVICE" }, KIND_UNCOVERED },
  { { "mg", "main-gpu", "MAIN_GPU" }, KIND_UNCOVERED },
  { { "rpc", "RPC" }, KIND_UNCOVERED },
};

void
spw_load_options_init (SpwLoadOptions *self)
{
  *self = (SpwLoadOptions){ 0 };
  spw_fields_init (spw_load_options_fields, self);
}

/* @self holds nothing yet. */
void
spw_load_options_copy (SpwLoadOptions *self, const SpwLoadOptions *other)
{
  spw_load_options_init (self);
  spw_fields_merge (spw_load_options_fields, self, other);
}

void
spw_load_options_clear (SpwLoadOptions *self)
{
  spw_fields_clear (spw_load_options_fields, self);
}

/* @key is an option with or without its dashes, or a variable. Nullable. */
static const Option *
find_option (const char *key)
{
  gboolean is_variable = g_str_has_prefix (key, VARIABLE_PREFIX);
  g_autofree char *name = is_variable ? g_strdup (key + strlen (VARIABLE_PREFIX))
                                      : g_strdelimit (g_strdup (key + strspn (key, "-")), "_", '-');

  for (guint i = 0; i < G_N_ELEMENTS (options); i++)
    if (g_ascii_isupper (*name) == is_variable && g_strv_contains (options[i].names, name))
      return &options[i];

  return NULL;
}

static gboolean
is_any (const char *value, const char *const *words)
{
  g_autofree char *lower = g_ascii_strdown (value, -1);

  return g_strv_contains (words, lower);
}

static gboolean
parse_switch (const char *value, gboolean may_be_auto, gint64 *count)
{
  *count = is_any (value, (const char *[]){ "on", "enabled", "true", "1", NULL }) ||
           (may_be_auto && is_any (value, (const char *[]){ "auto", "-1", NULL }));

  return *count || is_any (value, (const char *[]){ "off", "disabled", "false", "0", NULL });
}

/* Also takes 32k, which is 32768. */
static gboolean
parse_number (const char *value, gint64 min, gint64 max, gint64 *count)
{
  gboolean is_kilo = g_str_has_suffix (value, "k") || g_str_has_suffix (value, "K");
  g_autofree char *digits = g_strstrip (g_strndup (value, strlen (value) - is_kilo));

  if (!g_ascii_string_to_signed (digits, 10, min, is_kilo ? max / 1024 : max, count, NULL))
    return FALSE;

  *count *= is_kilo ? 1024 : 1;
  return TRUE;
}

static gboolean
parse_layers (const char *value, gint64 *count)
{
  *count = g_str_equal (value, "all") ? -2 : -1;
  if (!is_any (value, (const char *[]){ "auto", "all", NULL }) &&
      !parse_number (value, G_MININT32, G_MAXINT32, count))
    return FALSE;

  if (*count < -1)
    *count = SPW_ALL_LAYERS;
  return TRUE;
}

/* Returns NULL, or what @value should have been. */
static const char *
parse (Kind kind, const char *value, gint64 *count)
{
  g_autofree char *first = g_strndup (value, strcspn (value, ","));

  if (kind <= KIND_SWITCH)
    return parse_switch (value, kind == KIND_SWITCH, count) ? NULL : _ ("“on” or “off”");
  if (kind == KIND_SLOTS)
    return parse_number (value, -1, MAX_SLOTS, count) && *count != 0 ? NULL
                                                                     : _ ("a number from 1 to 256");
  if (kind == KIND_LAYERS)
    return parse_layers (value, count) ? NULL : _ ("a number of layers, “all” or “auto”");
  if (kind != KIND_CACHE_TYPE)
    return parse_number (kind == KIND_AMOUNT ? first : value, 0, G_MAXINT32, count)
               ? NULL
               : _ ("a whole number, like 32768 or 32k");

  *count = spw_tensor_type_find_for_cache (value);
  return spw_is_known (*count) ? NULL : _ ("a cache type, like f16, q8_0 or q4_0");
}

static gboolean
set_count (gint64 *member, Kind kind, const char *key, const char *value, GError **error)
{
  gint64 count;
  const char *wanted = parse (kind, value, &count);
  g_autofree char *shown = spw_text_clean (value, 80);

  if (wanted != NULL)
    /* Translators: an option, its value, and a phrase such as “a number from 1 to 256” */
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, _ ("%s: “%s” is not %s."), key,
                 shown, wanted);
  else if (kind == KIND_NEGATION)
    *member = !count;
  else if (kind == KIND_EVERY_LAYER)
    *member = count * SPW_ALL_LAYERS;
  else
    *member = count < 0 || (count == 0 && kind == KIND_COUNT) ? SPW_UNKNOWN : count;

  return wanted == NULL;
}

static void
set_text (char **member, char *text)
{
  g_free (*member);
  *member = text;
}

static void
add_uncovered (SpwLoadOptions *self, const Option *option, const char *key, const char *value)
{
  g_autofree char *all = g_strjoin (" ", option->names[0], value, self->uncovered_values, NULL);

  spw_words_add (&self->uncovered, key);
  set_text (&self->uncovered_values, g_compute_checksum_for_string (G_CHECKSUM_SHA1, all, -1));
}

/* A list that is cut ends in an ellipsis. */
static void
add_ignored (SpwLoadOptions *self, const char *key)
{
  gboolean is_cut = self->ignored != NULL && g_strv_length (self->ignored) >= MAX_IGNORED &&
                    !g_strv_contains ((const char *const *) self->ignored, key);

  spw_words_add (&self->ignored, is_cut ? "…" : key);
}

/* @key is an option with or without its dashes, or a variable. */
gboolean
spw_load_options_set (SpwLoadOptions *self, const char *key, const char *value, GError **error)
{
  const Option *option = find_option (key);
  g_autofree char *shown = spw_text_clean (key, 80);

  if (option == NULL)
    {
      if (*key == '-')
        add_ignored (self, shown);
    }
  else if (option->kind == KIND_UNCOVERED)
    add_uncovered (self, option, shown, value);
  else if (option->kind == KIND_TEXT)
    set_text (G_STRUCT_MEMBER_P (self, option->offset), *value != '\0' ? g_strdup (value) : NULL);
  else
    return set_count (G_STRUCT_MEMBER_P (self, option->offset), option->kind, shown, value, error);

  return TRUE;
}

/* @variables are NAME=VALUE, and nullable. */
gboolean
spw_load_options_read_variables (SpwLoadOptions *self, const char *const *variables, GError **error)
{
  for (guint i = 0; variables != NULL && variables[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (variables[i], "=", 2);

      if (g_str_has_prefix (variables[i], VARIABLE_PREFIX) && pair[1] != NULL && *pair[1] != '\0' &&
          !spw_load_options_set (self, pair[0], pair[1], error))
        return FALSE;
    }

  return TRUE;
}

static gboolean
is_option (const char *word)
{
  return word[0] == '-' && g_ascii_isalpha (word[strspn (word, "-")]) && strchr (word, ' ') == NULL;
}

/* Whether @next, which is nullable, belongs to the option @key before it. */
static gboolean
takes_value (const char *key, const char *next)
{
  const Option *option = find_option (key);

  /* A key must not be taken for an option, whose name would be shown. */
  if (option == NULL)
    return next != NULL && g_str_has_suffix (key, "key");
  if (option->kind == KIND_SWITCH)
    return next != NULL && !is_option (next);

  return option->kind > KIND_SWITCH;
}

/* @arguments is nullable. Words that are no options are passed over. */
gboolean
spw_load_options_read_arguments (SpwLoadOptions *self, const char *const *arguments, GError **error)
{
  for (guint i = 0; arguments != NULL && arguments[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (arguments[i], "=", 2);
      const char *value;

      if (!is_option (pair[0] != NULL ? pair[0] : ""))
        continue;

      value = pair[1] != NULL ? pair[1] : "on";
      if (pair[1] == NULL && takes_value (pair[0], arguments[i + 1]))
        value = arguments[++i];

      if (value == NULL)
        /* Translators: %s is an option */
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, _ ("%s needs a value."),
                     pair[0]);
      if (value == NULL || !spw_load_options_set (self, pair[0], value, error))
        return FALSE;
    }

  return TRUE;
}
