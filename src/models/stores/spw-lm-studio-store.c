/* SPDX-License-Identifier: GPL-3.0-or-later */

/* LM Studio's models, in PUBLISHER/REPO/FILE.gguf, and the settings that it has saved for each. */

#include "base/json/spw-json-values.h"
#include "models/engines/spw-llama-options.h"
#include "models/spw-search.h"

#define DEFAULT_CONTEXT 4096

static char *
find_home (void)
{
  g_autofree char *pointer = g_build_filename (g_get_home_dir (), ".lmstudio-home-pointer", NULL);
  g_autofree char *usual = g_build_filename (g_get_home_dir (), ".lmstudio", NULL);
  g_autofree char *named = spw_read_small_file (pointer, NULL);

  if (named != NULL && *g_strstrip (named) != '\0')
    return g_steal_pointer (&named);
  if (g_file_test (usual, G_FILE_TEST_IS_DIR))
    return g_steal_pointer (&usual);

  return g_build_filename (g_get_home_dir (), ".cache", "lm-studio", NULL);
}

/* A setting with a check box is {"checked", "value"}. */
static void
apply_value (SpwLoadOptions *options, const char *option, JsonNode *value)
{
  JsonNode *checked = spw_json_get_member (value, "checked");
  JsonNode *inner =
      spw_json_get_object (value) != NULL ? spw_json_get_member (value, "value") : value;
  g_autofree char *text =
      inner != NULL ? g_strdelimit (json_to_string (inner, FALSE), "\"", ' ') : NULL;

  if (text != NULL && (checked == NULL || spw_json_read_flag (checked)))
    spw_llama_set_option (options, option, g_strstrip (text), NULL);
}

/* It is a number from 0 to 1, "max" or "off". */
static double
read_ratio (JsonNode *field)
{
  const char *word = spw_json_peek_text (field, "value");

  if (word != NULL)
    return g_str_equal (word, "max") ? 1 : 0;

  return spw_json_read_number (spw_json_get_member (field, "value"));
}

/* Its draft models go by keys that lead to no file. */
static void
apply_drafting (SpwLoadOptions *options, const char *name, JsonNode *field)
{
  const char *text = spw_json_peek_text (field, "value");
  gboolean is_on = spw_json_read_flag (spw_json_get_member (field, "value"));

  if (g_str_equal (name, "draftMtp") && is_on)
    spw_llama_set_option (options, "--spec-type", "draft-mtp", NULL);
  else if (g_str_has_prefix (name, "draft") && (is_on || (text != NULL && *text != '\0')))
    spw_words_add (&options->uncovered, "speculativeDecoding");
}

static void
apply_field (SpwLoadOptions *options, JsonNode *field)
{
  static const char *const keys[][2] = {
    { "llm.load.contextLength", "c" },
    { "llm.load.numParallelSessions", "np" },
    { "llm.load.offloadKVCacheToGpu", "kvo" },
    { "llm.load.useUnifiedKvCache", "kvu" },
    { "llm.load.llama.autoFit", "fit" },
    { "llm.load.llama.evalBatchSize", "b" },
    { "llm.load.llama.physicalBatchSize", "ub" },
    { "llm.load.llama.flashAttention", "fa" },
    { "llm.load.llama.kCacheQuantizationType", "ctk" },
    { "llm.load.llama.vCacheQuantizationType", "ctv" },
    { "llm.load.llama.speculativeDecoding.draftMaxTokens", "spec-draft-n-max" },
  };
  const char *key = spw_json_peek_text (field, "key");

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    if (g_strcmp0 (key, keys[i][0]) == 0)
      apply_value (options, keys[i][1], spw_json_get_member (field, "value"));

  if (g_strcmp0 (key, "llm.load.llama.acceleration.offloadRatio") == 0)
    options->gpu_ratio = read_ratio (field);
  if (g_strcmp0 (key, "llm.load.numCpuExpertLayersRatio") == 0)
    options->cpu_moe_ratio = read_ratio (field);
  if (key != NULL && strstr (key, ".speculativeDecoding.") != NULL)
    apply_drafting (options, strrchr (key, '.') + 1, field);
}

/* @name is a model's key or a file's path. Returns whether anything is saved under it. */
static gboolean
apply_saved (SpwLoadOptions *options, const char *home, const char *name)
{
  static const char *const parts[] = { "load", "operation" };
  g_autofree char *path =
      g_strconcat (home, "/.internal/user-concrete-model-default-config/", name, ".json", NULL);
  g_autoptr (JsonNode) saved = spw_search_read_json (path, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      JsonNode *fields = spw_json_get_member (spw_json_get_member (saved, parts[i]), "fields");

      for (guint j = 0; j < spw_json_count_elements (fields); j++)
        apply_field (options, spw_json_get_element (fields, j));
    }

  /* It then chooses the context by itself. */
  if (options->fit)
    options->context = SPW_UNKNOWN;

  return saved != NULL;
}

static void
read_manifest (GHashTable *keys, const char *folder, const char *key)
{
  g_autofree char *path = g_build_filename (folder, key, "manifest.json", NULL);
  g_autoptr (JsonNode) manifest = spw_search_read_json (path, NULL);
  JsonNode *bases = spw_json_get_member (manifest, "dependencies");

  for (guint i = 0; i < spw_json_count_elements (bases); i++)
    {
      g_auto (GStrv) names = spw_json_read_arguments (
          spw_json_get_member (spw_json_get_element (bases, i), "modelKeys"));

      for (guint j = 0; names[j] != NULL; j++)
        g_hash_table_insert (keys, g_ascii_strdown (names[j], -1), g_strdup (key));
    }
}

/* The models of LM Studio's own catalogue save their settings under a key such as
 * "qwen/qwen3-coder-30b". Returns the key of each repository or file, which is in lower case. */
static GHashTable *
read_keys (SpwSearch *search, const char *home)
{
  GHashTable *keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autofree char *root = g_build_filename (home, "hub", "models", NULL);
  g_auto (GStrv) owners = spw_search_list (search, root);

  for (guint i = 0; owners[i] != NULL; i++)
    {
      g_autofree char *folder = g_build_filename (root, owners[i], NULL);
      g_auto (GStrv) names = spw_search_list (search, folder);

      for (guint j = 0; names[j] != NULL; j++)
        {
          g_autofree char *key = g_build_filename (owners[i], names[j], NULL);

          read_manifest (keys, root, key);
        }
    }

  return keys;
}

/* @name and the result are nullable. */
static const char *
find_key (GHashTable *keys, const char *name)
{
  g_autofree char *lower = name != NULL ? g_ascii_strdown (name, -1) : NULL;

  return lower != NULL ? g_hash_table_lookup (keys, lower) : NULL;
}

/* llama.cpp's files and variables mean nothing to it. */
static void
reset_options (SpwLoadOptions *options, JsonNode *settings)
{
  JsonNode *context = spw_json_get_member (settings, "defaultContextLength");

  spw_load_options_clear (options);
  spw_load_options_init (options);
  options->fit = FALSE;
  options->is_unified = TRUE;
  if (g_strcmp0 (spw_json_peek_text (context, "type"), "max") == 0)
    return;

  options->context = DEFAULT_CONTEXT;
  apply_value (options, "c", context);
}

void
spw_search_lm_studio (SpwSearch *self)
{
  g_autofree char *home = find_home ();
  g_autofree char *settings_path = g_build_filename (home, "settings.json", NULL);
  g_autoptr (JsonNode) settings = spw_search_read_json (settings_path, NULL);
  const char *named = spw_json_peek_text (settings, "downloadsFolder");
  const char *downloads = named != NULL && *named == '/' ? named : "models";
  g_autofree char *root = g_canonicalize_filename (downloads, *home == '/' ? home : NULL);
  g_autoptr (GPtrArray) paths = spw_search_list_models (self, root, 3, SPW_FIND_GGUF);
  g_autoptr (GHashTable) keys = read_keys (self, home);

  for (guint i = 0; i < paths->len; i++)
    {
      const char *relative = (char *) paths->pdata[i] + strlen (root) + 1;
      g_auto (GStrv) parts = g_strsplit (relative, "/", 3);
      g_autofree char *repository =
          g_strv_length (parts) == 3 ? g_strconcat (parts[0], "/", parts[1], NULL) : NULL;
      g_autofree char *folder =
          repository != NULL ? g_build_filename (root, repository, NULL) : NULL;
      const char *key = find_key (keys, find_key (keys, relative) != NULL ? relative : repository);
      SpwCatalogEntry *entry =
          spw_search_add_file (self, paths->pdata[i], SPW_ORIGIN_LM_STUDIO, repository);

      if (entry == NULL)
        continue;

      reset_options (&entry->options, settings);
      entry->has_saved_options = (key != NULL && apply_saved (&entry->options, home, key)) ||
                                 apply_saved (&entry->options, home, relative);
      spw_search_add_projector (entry, folder, "");
    }
}
