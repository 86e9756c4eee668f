/* SPDX-License-Identifier: GPL-3.0-or-later */

/* LM Studio's models, in PUBLISHER/REPO/FILE.gguf, and the settings that it has saved for each. */

#include "base/json/spw-json-values.h"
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
    spw_load_options_set (options, option, g_strstrip (text), NULL);
}

static void
apply_saved (SpwLoadOptions *options, const char *home, const char *relative)
{
  static const char *const keys[][2] = {
    { "llm.load.contextLength", "c" },
    { "llm.load.numParallelSessions", "np" },
    { "llm.load.offloadKVCacheToGpu", "kvo" },
    { "llm.load.llama.evalBatchSize", "b" },
    { "llm.load.llama.flashAttention", "fa" },
    { "llm.load.llama.kCacheQuantizationType", "ctk" },
    { "llm.load.llama.vCacheQuantizationType", "ctv" },
  };
  g_autofree char *path =
      g_strconcat (home, "/.internal/user-concrete-model-default-config/", relative, ".json", NULL);
  g_autoptr (JsonNode) saved = spw_search_read_json (path, NULL);
  JsonNode *fields = spw_json_get_member (spw_json_get_member (saved, "load"), "fields");

  for (guint i = 0; i < spw_json_count_elements (fields); i++)
    for (guint j = 0; j < G_N_ELEMENTS (keys); j++)
      if (g_strcmp0 (spw_json_peek_text (spw_json_get_element (fields, i), "key"), keys[j][0]) == 0)
        apply_value (options, keys[j][1],
                     spw_json_get_member (spw_json_get_element (fields, i), "value"));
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
  g_autoptr (GPtrArray) paths = spw_search_list_models (self, root, 3);

  for (guint i = 0; i < paths->len; i++)
    {
      const char *relative = (char *) paths->pdata[i] + strlen (root) + 1;
      g_auto (GStrv) parts = g_strsplit (relative, "/", 3);
      g_autofree char *repository =
          g_strv_length (parts) == 3 ? g_strconcat (parts[0], "/", parts[1], NULL) : NULL;
      g_autofree char *folder =
          repository != NULL ? g_build_filename (root, repository, NULL) : NULL;
      SpwCatalogEntry *entry =
          spw_search_add_file (self, paths->pdata[i], SPW_ORIGIN_LM_STUDIO, repository);

      if (entry == NULL)
        continue;

      reset_options (&entry->options, settings);
      apply_saved (&entry->options, home, relative);
      spw_search_add_projector (entry, folder, "");
    }
}
