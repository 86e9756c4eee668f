/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-lookup.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "history/store/spw-store-path.h"
#include "history/store/spw-store.h"
#include "models/engines/spw-estimate.h"
#include "models/formats/spw-model-file.h"
#include "models/spw-model-choice.h"
#include "models/spw-search.h"
#include "models/spw-shape-cache.h"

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
      /* Translators: %s is a path */
      g_autofree char *complaint =
          g_strdup_printf (_ ("The folder %s is not there."), search->query->folders[i]);

      if (folder != NULL && g_file_test (folder, G_FILE_TEST_IS_DIR))
        spw_search_add_folder (search, folder, SPW_ORIGIN_FILE);
      else
        spw_search_complain (search, complaint);
    }
}

/* Gives @entry the files of its -hf, or else of its name, which a preset may use for a download. */
static gboolean
find_download (const SpwCatalog *catalog, SpwCatalogEntry *entry, GError **error)
{
  SpwLoadOptions *options = &entry->options;
  const SpwCatalogEntry *download =
      spw_choose_download (catalog, options->repository != NULL ? options->repository : entry->name,
                           options->repository_file, error);

  if (download == NULL)
    return FALSE;

  entry->path = g_strdup (download->path);
  if (options->projector == NULL)
    options->projector = g_strdup (download->options.projector);
  return TRUE;
}

/* Servers come first, since they know the options. */
static void
search_everywhere (SpwSearch *search)
{
  spw_search_routers (search);
  spw_search_ollama (search);
  spw_search_lm_studio (search);
  spw_search_hub_cache (search);
  search_folders (search);
}

static gboolean
refuse_file (const char *path, const char *reason, GError **error)
{
  g_autofree char *shown = spw_text_clean (path, SPW_TEXT_MAX);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("Cannot read “%s”: %s."), shown,
               reason);
  return FALSE;
}

static gboolean
read_projector (SpwCatalogEntry *entry, GError **error)
{
  const char *path = entry->options.projector;
  g_autofree char *stamp = NULL;
  g_autoptr (SpwShape) shape = NULL;

  if (path == NULL || entry->options.uses_projector == FALSE)
    return TRUE;

  stamp = spw_model_file_get_stamp (path);
  shape = spw_shape_cache_read (path, stamp, error);
  if (shape == NULL)
    return FALSE;

  entry->projector = shape->output;
  return spw_shape_is_projector (shape) ||
         refuse_file (path, _ ("it is a model, and not a projector"), error);
}

static gboolean
read_entry (const SpwSearch *search,
            const SpwCatalog *downloads,
            SpwCatalogEntry *entry,
            GError **error)
{
  if (entry->problem != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, entry->problem);
      return FALSE;
    }

  if (!spw_launch_read_arguments (search->launch, &entry->options, error) ||
      (entry->path == NULL && !find_download (downloads, entry, error)))
    return FALSE;

  entry->stamp = spw_model_file_get_stamp (entry->path);
  entry->shape = spw_shape_cache_read (entry->path, entry->stamp, error);
  if (entry->shape == NULL)
    return FALSE;
  if (spw_shape_is_projector (entry->shape))
    return refuse_file (entry->path, _ ("it is a projector, which goes with a model as --mmproj"),
                        error);

  if (entry->options.flash == FALSE && spw_estimate_is_quantized (entry->options.v_type))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("A quantized V cache needs flash attention, which is turned off."));
      return FALSE;
    }

  return read_projector (entry, error);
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
  for (const SpwField *field = spw_load_options_fields; field->key != NULL; field++)
    if (field->type == SPW_FIELD_TEXT)
      make_clean (&SPW_FIELD_VALUE (char *, &entry->options, field));
}

static gboolean
list_models (SpwSearch *search, GError **error)
{
  SpwCatalog *catalog = search->catalog;
  guint n_own;

  if (!spw_search_add_router (search, search->launch, error))
    return FALSE;

  /* A router's own command line asks about its models alone. */
  n_own = search->launch->arguments[0] != NULL ? catalog->entries->len : 0;
  search_everywhere (search);
  for (guint i = 0; i < (n_own > 0 ? n_own : catalog->entries->len); i++)
    {
      SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, i);
      g_autoptr (GError) failure = NULL;

      if (read_entry (search, catalog, entry, &failure))
        continue;

      g_clear_pointer (&entry->shape, spw_shape_free);
      g_free (entry->problem);
      entry->problem = g_strdup (failure->message);
    }

  if (n_own > 0)
    g_ptr_array_set_size (catalog->entries, (int) n_own);
  catalog->is_list = TRUE;
  spw_shape_cache_prune ();
  return TRUE;
}

/* Leaves only @entry in the catalog. It is NULL after a failure. */
static gboolean
keep_only (SpwSearch *search, SpwCatalogEntry *entry, GError **error)
{
  GPtrArray *entries = search->catalog->entries;
  guint index;

  if (entry == NULL || !read_entry (search, search->catalog, entry, error))
    return FALSE;

  if (g_ptr_array_find (entries, entry, &index))
    g_ptr_array_steal_index (entries, index);
  g_ptr_array_set_size (entries, 0);
  g_ptr_array_add (entries, entry);
  g_clear_pointer (&search->catalog->problems, g_strfreev);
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
  gboolean is_path = g_str_has_suffix (name, ".gguf") || strchr ("/.~", *name) != NULL;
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

static gboolean
answer (SpwSearch *search, GError **error)
{
  const SpwLaunch *launch = search->launch;
  gboolean has_command = launch->program != NULL || launch->arguments[0] != NULL;
  g_auto (SpwLoadOptions) options = { 0 };

  if (!spw_launch_read_options (launch, search->query->sysroot, &options, error))
    return FALSE;

  if (search->query->model != NULL)
    return look_up_name (search, search->query->model, error);
  if (has_command && options.repository != NULL)
    return look_up_download (search, &options, error);
  if (has_command && options.model != NULL)
    return look_up_file (search, options.model, error);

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
  g_auto (SpwLoadOptions) defaults = { 0 };
  SpwSearch search = { query, &launch, &defaults, catalog, paths };

  spw_load_options_init (&defaults);
  if (!init_launch (&launch, query, error) ||
      !spw_launch_read_defaults (&launch, query->sysroot, &defaults, error) ||
      !answer (&search, error))
    return NULL;

  for (guint i = 0; i < catalog->entries->len; i++)
    make_entry_clean (catalog->entries->pdata[i]);
  read_loads (query, catalog);
  return g_steal_pointer (&catalog);
}
