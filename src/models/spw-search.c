/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-search.h"

#include <errno.h>
#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "base/spw-text.h"
#include "models/engines/spw-llama-options.h"
#include "models/formats/spw-model-file.h"
#include "models/formats/spw-quantization.h"
#include "models/formats/spw-safetensors.h"
#include "probe/spw-file.h"
#include "snapshot/spw-model-name.h"

#define MAX_VISITED 100000
#define MAX_DEPTH 5
#define MAX_GLANCED 5000

void
spw_search_complain (SpwSearch *self, const char *sentence)
{
  g_autofree char *clean = spw_text_clean (sentence, SPW_TEXT_MAX);

  spw_catalog_add_problem (self->catalog, clean);
}

/* NULL if it is unset or empty. */
const char *
spw_search_get_variable (SpwSearch *self, const char *name)
{
  const char *value = g_environ_getenv (self->launch->variables, name);

  return value != NULL && *value != '\0' ? value : NULL;
}

/* Whether @path, which is nullable, is met for the first time, by whatever links. */
gboolean
spw_search_is_new (SpwSearch *self, const char *path)
{
  char *real = path != NULL ? realpath (path, NULL) : NULL;

  return real == NULL || g_hash_table_add (self->paths, real);
}

/* Adds @entry, even if its file is there under another name. */
void
spw_search_take (SpwSearch *self, SpwCatalogEntry *entry)
{
  spw_search_is_new (self, entry->path);
  if (self->catalog->entries->len < SPW_MAX_MODELS)
    {
      g_ptr_array_add (self->catalog->entries, entry);
      return;
    }

  spw_catalog_tell_of_cut (self->catalog);
  spw_catalog_entry_free (entry);
}

/* "Q4_K_M" for a GGUF file that has it in its name, else that name. */
static char *
name_variant (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);
  char *quantization = spw_quantization_from_path (path);

  return quantization != NULL ? quantization : g_strndup (name, strlen (name) - strlen (".gguf"));
}

/* @repository is nullable. */
static char *
choose_name (const char *path, const char *repository)
{
  g_autofree char *quantization = NULL, *stem = g_strdup (path);
  char *name;

  if (repository != NULL && !g_str_has_suffix (path, ".gguf"))
    return g_strdup (repository);
  if (repository != NULL)
    {
      quantization = name_variant (path);
      return g_strconcat (repository, ":", quantization, NULL);
    }

  if (spw_safetensors_is_index (stem))
    *g_strrstr (stem, ".index.") = '\0';
  if (g_str_has_suffix (stem, "/config.json") || g_str_has_suffix (stem, "/model_index.json"))
    *strrchr (stem, '/') = '\0';

  name = spw_model_name_from_path (stem, NULL);
  return name != NULL ? name : g_path_get_basename (path);
}

/* Adds a model with the launch's defaults. NULL if it is listed already, or there are too many.
 * @repository is nullable. */
SpwCatalogEntry *
spw_search_add_file (SpwSearch *self, const char *path, const char *origin, const char *repository)
{
  guint index = self->catalog->entries->len;
  SpwCatalogEntry *entry;

  if (!spw_search_is_new (self, path))
    return NULL;

  entry = spw_catalog_entry_new ();
  entry->path = g_strdup (path);
  entry->origin = g_strdup (origin);
  entry->repository = g_strdup (repository);
  entry->name = choose_name (path, repository);
  spw_load_options_copy (&entry->options, self->defaults);
  spw_search_take (self, entry);
  return index < self->catalog->entries->len ? self->catalog->entries->pdata[index] : NULL;
}

/* The names in @folder, in order. One that is there and cannot be read is complained of. */
GStrv
spw_search_list (SpwSearch *self, const char *folder)
{
  gboolean is_spent = self->n_visited >= (self->is_glance ? MAX_GLANCED : MAX_VISITED);
  GStrv names = spw_file_list (is_spent ? NULL : folder, "");
  g_autofree char *complaint = NULL;

  self->n_visited += g_strv_length (names);
  if (self->is_glance)
    return names;

  if (is_spent)
    spw_search_complain (self,
                         _ ("The search stopped after 100000 files, so models may be missing."));
  else if (names[0] == NULL && access (folder, R_OK) != 0 && errno == EACCES)
    complaint =
        /* Translators: %s is a path */
        g_strdup_printf (_ ("Any models in %s are not listed, since you may not read it."), folder);

  if (complaint != NULL)
    spw_search_complain (self, complaint);

  return names;
}

/* Whether @name has @word at its start, or after the ORG_REPO_ of llama.cpp's old cache. */
static gboolean
begins_with_word (const char *name, const char *word)
{
  const char *found = strstr (name, word);

  return found != NULL && (found == name || found[-1] == '_');
}

/* Returns the --spec-type that the file @name is a draft for, or NULL. */
static const char *
get_draft_kind (const char *name)
{
  static const char *const kinds[][2] = { { "mtp-", "draft-mtp" },
                                          { "dflash-", "draft-dflash" },
                                          { "dspark-", "draft-dspark" },
                                          { "eagle3-", "draft-eagle3" } };

  for (guint i = 0; g_str_has_suffix (name, ".gguf") && i < G_N_ELEMENTS (kinds); i++)
    if (begins_with_word (name, kinds[i][0]))
      return kinds[i][1];

  return NULL;
}

gboolean
spw_is_gguf_projector (const char *name)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);

  return g_str_has_suffix (lower, ".gguf") && strstr (lower, "mmproj") != NULL;
}

/* Beside a model there can be a projector, a draft, and the matrix that it was quantized with.
 * Unsloth keeps drafts in a folder of their own, under names that whole models have too. */
gboolean
spw_is_gguf_model (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *lower = g_ascii_strdown (name, -1);

  if (g_str_has_suffix (name, "-MTP.gguf") &&
      g_regex_match_simple ("/MTP/[^/]*$", path, G_REGEX_RAW, 0))
    return FALSE;

  return g_str_has_suffix (lower, ".gguf") && !spw_is_gguf_projector (name) &&
         get_draft_kind (name) == NULL && !begins_with_word (name, "imatrix") &&
         !g_str_has_suffix (name, ".imatrix.gguf");
}

/* Whether a folder with these files is one model in safetensors. */
gboolean
spw_is_checkpoint_folder (const char *const *names)
{
  for (guint i = 0; g_strv_contains (names, "config.json") && names[i] != NULL; i++)
    if (g_str_has_prefix (names[i], "model") && strstr (names[i], SPW_SAFETENSORS_SUFFIX) != NULL)
      return TRUE;

  return g_strv_contains (names, "model_index.json");
}

static gboolean
is_wanted (const char *path, SpwFindFlags formats)
{
  return ((formats & SPW_FIND_GGUF) && spw_is_gguf_model (path)) ||
         ((formats & SPW_FIND_SAFETENSORS) && g_str_has_suffix (path, SPW_SAFETENSORS_SUFFIX));
}

/* The paths of the models in @folder and @depth levels of folders below it. Of a split model it is
 * that of the first part or the index, even if that is missing. */
GPtrArray *
spw_search_list_models (SpwSearch *self, const char *folder, int depth, SpwFindFlags formats)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) names = spw_search_list (self, folder);

  if ((formats & SPW_FIND_SAFETENSORS) && spw_is_checkpoint_folder ((const char *const *) names))
    {
      g_ptr_array_add (paths, g_strdup (folder));
      formats &= ~SPW_FIND_SAFETENSORS;
    }

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      g_autofree char *whole = spw_model_file_get_whole (path);
      gboolean is_folder;

      if (names[i][0] == '.')
        continue;

      is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);
      self->n_too_deep += is_folder && depth == 0;
      if (is_folder && depth > 0)
        g_ptr_array_extend_and_steal (paths,
                                      spw_search_list_models (self, path, depth - 1, formats));
      else if (is_wanted (path, formats) &&
               (paths->len == 0 || !g_str_equal (paths->pdata[paths->len - 1], whole)))
        g_ptr_array_add (paths, g_steal_pointer (&whole));
    }

  return paths;
}

void
spw_search_add_folder (SpwSearch *self, const char *folder, const char *origin)
{
  guint n_before = self->n_too_deep;
  g_autoptr (GPtrArray) paths = spw_search_list_models (self, folder, MAX_DEPTH, self->formats);
  g_autofree char *complaint = g_strdup_printf (
      /* Translators: a number above 1, and a path */
      _ ("Folders more than %d levels below %s are not searched."), MAX_DEPTH, folder);

  if (self->n_too_deep > n_before)
    spw_search_complain (self, complaint);
  for (guint i = 0; i < paths->len; i++)
    spw_search_add_file (self, paths->pdata[i], origin, NULL);
}

/* For a folder that the user has not named, and that may hold anything: it enters no more folders
 * after a few thousand files, and complains of nothing. */
void
spw_search_glance (SpwSearch *self, const char *folder, int depth)
{
  SpwSearch glance = { .is_glance = TRUE };
  g_autoptr (GPtrArray) paths = spw_search_list_models (&glance, folder, depth, self->formats);

  for (guint i = 0; i < paths->len; i++)
    spw_search_add_file (self, paths->pdata[i], SPW_ORIGIN_FILE, NULL);
}

/* Gives @entry, which is nullable, the first projector in @folder whose name has @prefix. */
void
spw_search_add_projector (SpwCatalogEntry *entry, const char *folder, const char *prefix)
{
  g_auto (GStrv) names = spw_file_list (entry != NULL ? folder : NULL, prefix);

  for (guint i = 0; entry != NULL && entry->options.projector == NULL && names[i] != NULL; i++)
    if (spw_is_gguf_projector (names[i]))
      entry->options.projector = g_build_filename (folder, names[i], NULL);
}

/* Gives @entry the first draft in @folder, which is nullable, unless it has one. */
void
spw_search_add_draft (SpwCatalogEntry *entry, const char *folder)
{
  g_auto (GStrv) names = spw_file_list (folder, "");

  for (guint i = 0; entry->options.draft == NULL && names[i] != NULL; i++)
    if (get_draft_kind (names[i]) != NULL)
      {
        g_autofree char *path = g_build_filename (folder, names[i], NULL);

        spw_llama_set_option (&entry->options, "--spec-draft-model", path, NULL);
        spw_llama_set_option (&entry->options, "--spec-type", get_draft_kind (names[i]), NULL);
      }
}

/* The draft that llama.cpp's -hf takes along with the download @path for draft-mtp. It lies in the
 * same folder of the repository, or in one above. Nullable. */
char *
spw_search_find_prediction_layers (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_auto (GStrv) names = strstr (folder, "/snapshots/") != NULL ? spw_file_list (folder, "") : NULL;

  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (g_strcmp0 (get_draft_kind (names[i]), "draft-mtp") == 0)
      return g_build_filename (folder, names[i], NULL);

  return names != NULL ? spw_search_find_prediction_layers (folder) : NULL;
}

/* The SpwLaunch of each process whose name begins with @prefix. */
GArray *
spw_search_list_processes (SpwSearch *self, const char *prefix)
{
  GArray *launches = g_array_new (FALSE, FALSE, sizeof (SpwLaunch));
  g_autofree char *proc = spw_file_path (self->query->sysroot, "proc");
  g_auto (GStrv) pids = spw_file_list (proc, "");

  g_array_set_clear_func (launches, (GDestroyNotify) spw_launch_clear);
  for (guint i = 0; pids[i] != NULL; i++)
    {
      g_autofree char *folder =
          g_ascii_isdigit (*pids[i]) ? g_build_filename (proc, pids[i], NULL) : NULL;
      g_autofree char *status = spw_file_read_text (folder, "stat");
      const char *name = status != NULL ? strchr (status, '(') : NULL;
      SpwLaunch launch;

      if (name == NULL || !g_str_has_prefix (name + 1, prefix) ||
          !spw_launch_init_from_process (&launch, self->query->sysroot, pids[i]))
        continue;

      g_array_append_val (launches, launch);
      if (launch.is_cut)
        spw_search_complain (
            self,
            _ ("A server’s command line or environment is too long to be read whole, so some of its options may be missing."));
    }

  return launches;
}

/* Nullable. */
JsonNode *
spw_search_read_json (const char *path, GError **error)
{
  g_autofree char *text = spw_read_small_file (path, error);
  const char *start = text != NULL && g_str_has_prefix (text, "\xef\xbb\xbf") ? text + 3 : text;

  return text != NULL ? spw_json_parse (start, strlen (start), error) : NULL;
}
