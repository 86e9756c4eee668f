/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-lookup.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "history/store/spw-store-path.h"
#include "history/store/spw-store.h"
#include "models/hub/spw-hub.h"
#include "models/spw-entry-reader.h"
#include "models/spw-model-choice.h"
#include "models/spw-search.h"
#include "models/spw-shape-cache.h"
#include "snapshot/spw-model-name.h"

/* As a user may have typed it into a setting or between quotes, or copied it from a file manager.
 */
static char *
expand_path (const char *path, const char *cwd)
{
  if (g_str_has_prefix (path, "~/"))
    return g_build_filename (g_get_home_dir (), path + 1, NULL);
  if (g_str_has_prefix (path, "file://"))
    return g_uri_unescape_string (path + strlen ("file://"), NULL);

  return cwd != NULL && !g_path_is_absolute (path) ? g_build_filename (cwd, path, NULL)
                                                   : g_strdup (path);
}

static void
search_folders (SpwSearch *search)
{
  for (guint i = 0; search->query->folders != NULL && search->query->folders[i] != NULL; i++)
    {
      g_autofree char *folder = expand_path (search->query->folders[i], g_get_home_dir ());
      g_autofree char *complaint =
          /* Translators: %s is a path */
          g_strdup_printf (_ ("The folder %s is not there."), search->query->folders[i]);

      if (folder != NULL && g_file_test (folder, G_FILE_TEST_IS_DIR))
        spw_search_add_folder (search, folder, SPW_ORIGIN_FILE);
      else
        spw_search_complain (search, complaint);
    }
}

/* Deep enough for ~/models/ORG/REPO, and for a checkpoint's folder among the downloads. */
static void
search_home (SpwSearch *search)
{
  g_autofree char *models = g_build_filename (g_get_home_dir (), "models", NULL);
  g_autofree char *usual = g_build_filename (g_get_home_dir (), "Downloads", NULL);
  const char *downloads = g_get_user_special_dir (G_USER_DIRECTORY_DOWNLOAD);

  /* The home folder stands for a special folder that is turned off. */
  if (downloads == NULL || g_str_equal (downloads, g_get_home_dir ()))
    downloads = usual;

  spw_search_glance (search, models, 2);
  spw_search_glance (search, downloads, 1);
}

/* Servers come first, since they know the options. */
static void
search_everywhere (SpwSearch *search)
{
  if (search->formats & SPW_FIND_GGUF)
    {
      spw_search_routers (search);
      spw_search_ollama (search);
      spw_search_lm_studio (search);
    }

  spw_search_hub_cache (search);
  search_folders (search);
  search_home (search);
}

static void
make_clean (char **text)
{
  g_autofree char *raw = *text;

  *text = spw_text_clean (raw, SPW_TEXT_MAX);
}

static void
make_entry_clean (SpwCatalogEntry *entry)
{
  make_clean (&entry->name);
  make_clean (&entry->path);
  make_clean (&entry->repository);
  make_clean (&entry->problem);
  make_clean (&entry->unclear_mask);
  for (const SpwField *field = spw_load_options_fields; field->key != NULL; field++)
    if (field->type == SPW_FIELD_TEXT)
      make_clean (&SPW_FIELD_VALUE (char *, &entry->options, field));
}

/* Reads the first @count entries, and keeps only those. One that cannot be read gets a problem, but
 * a server that fails would fail for all the others too. */
static gboolean
read_list (SpwSearch *search, const SpwStorage *storage, guint count, GError **error)
{
  g_autoptr (SpwEntryReader) reader = spw_entry_reader_new (search, storage);

  for (guint i = 0; i < count; i++)
    {
      SpwCatalogEntry *entry = g_ptr_array_index (search->catalog->entries, i);
      g_autoptr (GError) failure = NULL;

      if (spw_entry_reader_read (reader, entry, &failure))
        continue;
      if (storage != &spw_disk && failure->code != G_IO_ERROR_INVALID_DATA)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }

      g_clear_pointer (&entry->shape, spw_shape_free);
      g_free (entry->problem);
      entry->problem = g_strdup (failure->message);
    }

  g_ptr_array_set_size (search->catalog->entries, (int) count);
  search->catalog->is_list = TRUE;
  return TRUE;
}

static gboolean
list_models (SpwSearch *search, GError **error)
{
  const GPtrArray *entries = search->catalog->entries;
  guint n_own;

  if (!spw_search_add_router (search, search->launch, error))
    return FALSE;

  /* A router's own command line asks about its models alone. */
  n_own = search->launch->arguments[0] != NULL ? entries->len : 0;
  if (search->launch->program != NULL)
    search->formats = SPW_FIND_GGUF;

  search_everywhere (search);
  spw_shape_cache_prune ();
  return read_list (search, &spw_disk, n_own > 0 ? n_own : entries->len, error);
}

/* Leaves only @entry in the catalog. It is NULL after a failure. */
static gboolean
keep_only_from (SpwSearch *search,
                const SpwStorage *storage,
                SpwCatalogEntry *entry,
                GError **error)
{
  g_autoptr (SpwEntryReader) reader = spw_entry_reader_new (search, storage);
  GPtrArray *entries = search->catalog->entries;
  guint index;

  if (entry == NULL || !spw_entry_reader_read (reader, entry, error))
    return FALSE;

  if (g_ptr_array_find (entries, entry, &index))
    g_ptr_array_steal_index (entries, index);
  g_ptr_array_set_size (entries, 0);
  g_ptr_array_add (entries, entry);
  if (!spw_catalog_entry_is_from (entry, SPW_ORIGIN_OLLAMA))
    g_clear_pointer (&search->catalog->problems, g_strfreev);
  return TRUE;
}

static gboolean
keep_only (SpwSearch *search, SpwCatalogEntry *entry, GError **error)
{
  return keep_only_from (search, &spw_disk, entry, error);
}

static gint64
get_weights (gconstpointer entry)
{
  const SpwShape *shape = (*(SpwCatalogEntry *const *) entry)->shape;

  return shape != NULL ? spw_shape_get_weights (shape) : G_MAXINT64;
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  return (get_weights (a) > get_weights (b)) - (get_weights (a) < get_weights (b));
}

/* A repository with several quantizations is a list, from the smallest to the largest. */
static gboolean
look_up_address (SpwSearch *search, const char *address, GError **error)
{
  GPtrArray *entries = search->catalog->entries;
  g_auto (SpwHub) hub = { NULL };

  if (!spw_hub_search (&hub, search, address, error))
    return FALSE;
  if (hub.quantization != NULL)
    return keep_only_from (search, &hub.storage->parent,
                           spw_choose_download (search->catalog, hub.quantization, NULL, error),
                           error);
  if (entries->len == 1)
    return keep_only_from (search, &hub.storage->parent, entries->pdata[0], error);
  if (!read_list (search, &hub.storage->parent, entries->len, error))
    return FALSE;

  g_ptr_array_sort (entries, compare_weights);
  return TRUE;
}

static gboolean
look_up_file (SpwSearch *search, const char *path, GError **error)
{
  g_autofree char *name = g_path_get_basename (path);
  gboolean is_blob = search->query->pid > 0 && g_str_has_prefix (name, "sha256-");

  return keep_only (
      search,
      spw_search_add_file (search, path, is_blob ? SPW_ORIGIN_OLLAMA : SPW_ORIGIN_FILE, NULL),
      error);
}

static gboolean
look_up_download (SpwSearch *search, const SpwLoadOptions *options, GError **error)
{
  spw_search_hub_cache (search);
  return keep_only (
      search,
      spw_choose_download (search->catalog, options->repository, options->repository_file, error),
      error);
}

/* A store that cannot be read may be why the name is unknown. */
static void
add_problems (const SpwCatalog *catalog, GError **error)
{
  g_autofree char *problems =
      catalog->problems != NULL ? g_strjoinv (" ", catalog->problems) : NULL;

  if (problems != NULL)
    g_prefix_error (error, "%s ", problems);
}

/* A folder that happens to have a model's name does not hide the model. */
static gboolean
look_up_name (SpwSearch *search, const char *name, GError **error)
{
  g_autofree char *path = expand_path (name, search->launch->cwd);
  gboolean is_there = path != NULL && g_file_test (path, G_FILE_TEST_EXISTS);
  gboolean is_path = spw_is_model_file (name) || strchr ("/.~", *name) != NULL;
  SpwCatalogEntry *entry;

  if (path != NULL && (is_path || (is_there && !g_file_test (path, G_FILE_TEST_IS_DIR))))
    return look_up_file (search, path, error);
  if (!spw_search_add_router (search, search->launch, error))
    return FALSE;

  search_everywhere (search);
  entry = spw_choose_model (search->catalog, name, is_there ? NULL : error);
  if (entry == NULL && is_there)
    return look_up_file (search, path, error);
  if (entry == NULL)
    add_problems (search->catalog, error);

  return keep_only (search, entry, error);
}

/* A model that the engine will download, of which nothing is known. */
static SpwCatalogEntry *
add_absent (SpwSearch *search, const char *repository)
{
  SpwCatalogEntry *entry = spw_catalog_entry_new ();

  entry->name = g_strdup (repository);
  entry->origin = g_strdup (SPW_ORIGIN_HUGGING_FACE);
  entry->shape = spw_shape_new ("", 0);
  entry->shape->format = SPW_FORMAT_SAFETENSORS;
  entry->shape->kind = SPW_SHAPE_ABSENT;
  spw_load_options_copy (&entry->options, search->defaults);
  g_ptr_array_add (search->catalog->entries, entry);
  return entry;
}

/* As vLLM and SGLang take @model: as a path if there is one, and else as a repository. It is
 * nullable. */
static gboolean
look_up_checkpoint (SpwSearch *search, const char *model, GError **error)
{
  g_autofree char *path = model != NULL ? expand_path (model, search->launch->cwd) : NULL;
  g_autoptr (GError) failure = NULL;

  if (path == NULL)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("The command line names no model. Put it right after “serve”, or name it with --model."));
      return FALSE;
    }
  if (g_file_test (path, G_FILE_TEST_EXISTS) || strchr ("/.~", *model) != NULL)
    return look_up_file (search, path, error);

  spw_search_hub_cache (search);
  if (keep_only (search, spw_choose_download (search->catalog, model, NULL, &failure), &failure))
    return TRUE;
  if (search->query->may_download)
    return keep_only (search, add_absent (search, model), error);

  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* A list of other models would pass for a yes. */
static gboolean
check_for_stray_model (const SpwLaunch *launch, GError **error)
{
  for (guint i = 0; launch->arguments[i] != NULL; i++)
    if (g_regex_match_simple (
            "\\.gguf$|^(-mu|--model-url|-dr|--docker-repo|--[\\w.-]+-default)(=|$)",
            launch->arguments[i], G_REGEX_RAW, 0))
      {
        g_autofree char *shown = spw_text_clean (launch->arguments[i], SPW_TEXT_MAX);

        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                     _ ("The model that “%s” stands for cannot be judged. Name it with -m or -hf."),
                     shown);
        return FALSE;
      }

  return TRUE;
}

/* @options are all of the launch's. */
static gboolean
answer (SpwSearch *search, const SpwLoadOptions *options, GError **error)
{
  const SpwLaunch *launch = search->launch;
  const char *model = search->query->model;
  gboolean has_command = launch->program != NULL || launch->arguments[0] != NULL;

  if (model != NULL && spw_is_hub_address (model))
    return look_up_address (search, model, error);

  search->is_for_name = TRUE;
  if (!(search->formats & SPW_FIND_GGUF))
    return look_up_checkpoint (search, model != NULL ? model : options->model, error);
  if (model != NULL)
    return look_up_name (search, model, error);
  if (has_command && options->repository != NULL)
    return look_up_download (search, options, error);
  if (has_command && options->model != NULL)
    return look_up_file (search, options->model, error);

  search->is_for_name = FALSE;
  return search->query->pid > 0 ||
         (check_for_stray_model (launch, error) && list_models (search, error));
}

static void
read_loads (const SpwQuery *query, SpwCatalog *catalog)
{
  g_autofree char *path = query->store != NULL ? g_strdup (query->store) : spw_store_path_find ();
  g_autoptr (sqlite3) db =
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ? spw_store_open_to_read (path, NULL) : NULL;

  if (db != NULL)
    spw_store_read_loads (db, catalog->loads);
}

static gboolean
init_launch (SpwLaunch *launch, const SpwQuery *query, GError **error)
{
  char digits[SPW_DIGITS_SIZE];

  if (query->pid <= 0)
    return spw_launch_init (launch, query, error);
  if (spw_launch_init_from_process (launch, query->sysroot, spw_print_digits (digits, query->pid)))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, g_strerror (ESRCH));
  return FALSE;
}

SpwCatalog *
spw_look_up (const SpwQuery *query, GError **error)
{
  g_autoptr (SpwCatalog) catalog = spw_catalog_new ();
  g_autoptr (GHashTable) paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (SpwLaunch) launch = { NULL };
  g_auto (SpwLoadOptions) defaults = { 0 }, options = { 0 };
  SpwSearch search = { .query = query,
                       .launch = &launch,
                       .defaults = &defaults,
                       .catalog = catalog,
                       .formats = SPW_FIND_SAFETENSORS,
                       .paths = paths };

  spw_load_options_init (&defaults);
  if (!init_launch (&launch, query, error) ||
      !spw_launch_read_defaults (&launch, query->sysroot, &defaults, error) ||
      !spw_launch_read_options (&launch, query->sysroot, &options, error))
    return NULL;

  /* These two tell where in the cache to look. */
  defaults.revision = g_strdup (options.revision);
  defaults.download_dir = g_strdup (options.download_dir);
  if (spw_launch_get_engine (&launch)->format == SPW_FORMAT_GGUF)
    search.formats |= SPW_FIND_GGUF;
  if (!answer (&search, &options, error))
    return NULL;

  for (guint i = 0; i < catalog->entries->len; i++)
    make_entry_clean (catalog->entries->pdata[i]);
  read_loads (query, catalog);
  return g_steal_pointer (&catalog);
}
