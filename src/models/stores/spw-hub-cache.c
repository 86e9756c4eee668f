/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Hugging Face's cache, which its own programs and llama.cpp's -hf fill, and llama.cpp's own of
 * earlier releases. */

#include "models/formats/spw-safetensors.h"
#include "models/spw-search.h"

#define PREFIX "models--"

/* Returns whether it has any. */
static gboolean
add_quantizations (SpwSearch *self, const char *snapshot, const char *repository)
{
  g_autoptr (GPtrArray) paths = spw_search_list_models (self, snapshot, 3, SPW_FIND_GGUF);

  for (guint i = 0; i < paths->len; i++)
    spw_search_add_projector (
        spw_search_add_file (self, paths->pdata[i], SPW_ORIGIN_HUGGING_FACE, repository), snapshot,
        "");

  return paths->len > 0;
}

/* Many repositories are there only for a tokenizer, and are not listed. */
static void
add_checkpoint (SpwSearch *self, const char *snapshot, const char *repository)
{
  g_auto (GStrv) names = spw_search_list (self, snapshot);

  if (self->is_for_name || spw_is_checkpoint_folder ((const char *const *) names))
    spw_search_add_file (self, snapshot, SPW_ORIGIN_HUGGING_FACE, repository);
}

/* The revision that the engine would load, which may not be among @revisions. Nullable. */
static char *
find_current (SpwSearch *self, const char *folder, GStrv revisions)
{
  const char *asked = self->defaults->revision;
  g_autofree char *reference = g_build_filename (
      folder, "refs", asked != NULL && spw_is_inner_path (asked) ? asked : "main", NULL);
  char *current = spw_read_small_file (reference, NULL);

  if (current != NULL)
    return g_strstrip (current);

  return g_strdup (asked != NULL ? asked : revisions[0]);
}

/* The current revision comes first, and so is the one that a name means. A repository that has GGUF
 * stands for that. */
static void
add_repository (SpwSearch *self, const char *cache, const char *name, SpwFindFlags formats)
{
  g_autofree char *folder = g_build_filename (cache, name, NULL);
  g_autofree char *snapshots = g_build_filename (folder, "snapshots", NULL);
  g_auto (GStrv) revisions = spw_search_list (self, snapshots);
  g_autofree char *current = find_current (self, folder, revisions);
  g_autofree char *snapshot = g_build_filename (snapshots, current, NULL);
  g_autoptr (GString) repository = g_string_new (name + strlen (PREFIX));
  gboolean has_current =
      current != NULL && g_strv_contains ((const char *const *) revisions, current);
  gboolean has_gguf = FALSE;

  g_string_replace (repository, "--", "/", 1);
  if (has_current && (formats & SPW_FIND_GGUF))
    has_gguf = add_quantizations (self, snapshot, repository->str);

  for (guint i = 0; (formats & SPW_FIND_GGUF) && revisions[i] != NULL; i++)
    {
      g_autofree char *older = g_build_filename (snapshots, revisions[i], NULL);

      if (g_strcmp0 (revisions[i], current) != 0)
        has_gguf |= add_quantizations (self, older, repository->str);
    }

  if (has_current && !has_gguf && (formats & SPW_FIND_SAFETENSORS))
    add_checkpoint (self, snapshot, repository->str);
}

static void
add_cache (SpwSearch *self, const char *cache, SpwFindFlags formats)
{
  g_auto (GStrv) names = spw_search_list (self, cache);
  g_autoptr (GPtrArray) flat = spw_search_list_models (self, cache, 0, formats & SPW_FIND_GGUF);

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_has_prefix (names[i], PREFIX))
      add_repository (self, cache, names[i], formats);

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

/* Where Hugging Face's programs keep their cache and their token. */
char *
spw_search_get_hub_home (SpwSearch *self)
{
  const char *named = spw_search_get_variable (self, "HF_HOME");

  return named != NULL ? g_strdup (named)
                       : g_build_filename (g_get_user_cache_dir (), "huggingface", NULL);
}

static char *
find_cache (SpwSearch *self)
{
  static const char *const variables[] = { "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE" };
  g_autofree char *home = spw_search_get_hub_home (self);

  if (self->defaults->download_dir != NULL)
    return g_strdup (self->defaults->download_dir);

  for (guint i = 0; i < G_N_ELEMENTS (variables); i++)
    if (spw_search_get_variable (self, variables[i]) != NULL)
      return g_strdup (spw_search_get_variable (self, variables[i]));

  return g_build_filename (home, "hub", NULL);
}

/* LLAMA_CACHE moves only llama.cpp's downloads. */
void
spw_search_hub_cache (SpwSearch *self)
{
  const char *own = spw_search_get_variable (self, "LLAMA_CACHE");
  g_autofree char *cache = find_cache (self);
  g_autofree char *former = g_build_filename (g_get_user_cache_dir (), "llama.cpp", NULL);

  if (own != NULL)
    add_cache (self, own, self->formats & SPW_FIND_GGUF);
  add_cache (self, cache, own != NULL ? self->formats & ~SPW_FIND_GGUF : self->formats);
  add_cache (self, former, self->formats & SPW_FIND_GGUF);
}
