/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Hugging Face's cache, which llama.cpp's -hf fills, and llama.cpp's own of earlier releases. */

#include "models/spw-search.h"

#define PREFIX "models--"

static void
add_revision (SpwSearch *self, const char *folder, const char *revision, const char *repository)
{
  g_autofree char *snapshot = g_build_filename (folder, "snapshots", revision, NULL);
  g_autoptr (GPtrArray) paths = spw_search_list_models (self, snapshot, 3);

  for (guint i = 0; i < paths->len; i++)
    spw_search_add_projector (
        spw_search_add_file (self, paths->pdata[i], SPW_ORIGIN_HUGGING_FACE, repository), snapshot,
        "");
}

/* The current revision comes first, and so is the one that a name means. */
static void
add_repository (SpwSearch *self, const char *cache, const char *name)
{
  g_autofree char *folder = g_build_filename (cache, name, NULL);
  g_autofree char *reference = g_build_filename (folder, "refs", "main", NULL);
  g_autofree char *snapshots = g_build_filename (folder, "snapshots", NULL);
  g_autofree char *current = spw_read_small_file (reference, NULL);
  g_auto (GStrv) revisions = spw_search_list (self, snapshots);
  g_autoptr (GString) repository = g_string_new (name + strlen (PREFIX));

  g_string_replace (repository, "--", "/", 1);
  if (current != NULL && g_strv_contains ((const char *const *) revisions, g_strstrip (current)))
    add_revision (self, folder, current, repository->str);

  for (guint i = 0; revisions[i] != NULL; i++)
    if (g_strcmp0 (revisions[i], current) != 0)
      add_revision (self, folder, revisions[i], repository->str);
}

static void
add_cache (SpwSearch *self, const char *cache)
{
  g_auto (GStrv) names = spw_search_list (self, cache);
  g_autoptr (GPtrArray) flat = spw_search_list_models (self, cache, 0);

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_has_prefix (names[i], PREFIX))
      add_repository (self, cache, names[i]);

  /* They are called ORG_REPO_FILE.gguf. */
  for (guint i = 0; i < flat->len; i++)
    {
      g_autofree char *name = g_path_get_basename (flat->pdata[i]);
      g_auto (GStrv) parts = g_strsplit (name, "_", 3);
      g_autofree char *repository =
          g_strv_length (parts) == 3 ? g_strconcat (parts[0], "/", parts[1], NULL) : NULL;
      SpwCatalogEntry *entry =
          spw_search_add_file (self, flat->pdata[i], SPW_ORIGIN_HUGGING_FACE, repository);
      g_autofree char *prefix =
          repository != NULL ? g_strconcat (parts[0], "_", parts[1], "_", NULL) : NULL;

      if (prefix != NULL)
        spw_search_add_projector (entry, cache, prefix);
    }
}

static char *
find_cache (SpwSearch *self)
{
  static const char *const variables[] = { "LLAMA_CACHE", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE" };
  const char *home = spw_search_get_variable (self, "HF_HOME");

  for (guint i = 0; i < G_N_ELEMENTS (variables); i++)
    if (spw_search_get_variable (self, variables[i]) != NULL)
      return g_strdup (spw_search_get_variable (self, variables[i]));

  if (home != NULL)
    return g_build_filename (home, "hub", NULL);

  return g_build_filename (g_get_user_cache_dir (), "huggingface", "hub", NULL);
}

void
spw_search_hub_cache (SpwSearch *self)
{
  g_autofree char *cache = find_cache (self);
  g_autofree char *former = g_build_filename (g_get_user_cache_dir (), "llama.cpp", NULL);

  add_cache (self, cache);
  add_cache (self, former);
}
