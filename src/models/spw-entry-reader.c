/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-entry-reader.h"

#include <glib/gi18n.h>

#include "models/formats/spw-model-file.h"
#include "models/formats/spw-tensor-type.h"
#include "models/spw-model-choice.h"
#include "models/spw-shape-cache.h"
#include "probe/spw-masks.h"

struct _SpwEntryReader
{
  SpwSearch *search;
  const SpwStorage *storage;

  /* What the last entry had, which the next mostly has too, and which is dear to read. */
  char *projector;
  gint64 projector_size;
  GStrv variables;
  SpwMasks *masks;
};

/* Both are borrowed. The entries' paths are on @storage, but a file that an option names may be on
 * the disk. */
SpwEntryReader *
spw_entry_reader_new (SpwSearch *search, const SpwStorage *storage)
{
  SpwEntryReader *self = g_new0 (SpwEntryReader, 1);

  self->search = search;
  self->storage = storage;
  return self;
}

void
spw_entry_reader_free (SpwEntryReader *self)
{
  g_free (self->projector);
  g_strfreev (self->variables);
  g_clear_pointer (&self->masks, spw_masks_free);
  g_free (self);
}

static SpwShape *
read_shape (SpwEntryReader *self, const char *path, const SpwGgufChanges *changes, GError **error)
{
  const SpwStorage *storage = strstr (path, "://") != NULL ? self->storage : &spw_disk;
  g_autofree char *stamp = NULL;

  if (storage != &spw_disk || changes->overrides != NULL || changes->adapters != NULL)
    return spw_model_file_read (storage, path, changes, error);

  stamp = spw_gguf_model_get_stamp (path);
  return spw_shape_cache_read (path, stamp, error);
}

/* Gives @entry the files of its -hf, or else of its name, which a preset may use for a download. */
static gboolean
find_download (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error)
{
  SpwLoadOptions *options = &entry->options;
  const SpwCatalogEntry *download = spw_choose_download (
      self->search->catalog, options->repository != NULL ? options->repository : entry->name,
      options->repository_file, error);

  if (download == NULL)
    return FALSE;

  entry->path = g_strdup (download->path);
  if (options->projector == NULL)
    options->projector = g_strdup (download->options.projector);
  return TRUE;
}

static gboolean
read_projector (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error)
{
  const char *path = entry->options.projector;
  g_autoptr (SpwShape) shape = NULL;

  if (path == NULL || entry->options.uses_projector == FALSE)
    return TRUE;

  if (g_strcmp0 (path, self->projector) != 0)
    {
      shape = read_shape (self, path, &(SpwGgufChanges){ NULL }, error);
      if (shape == NULL)
        return FALSE;
      if (!spw_shape_is_projector (shape))
        return spw_refuse_file (path, _ ("it is a model, and not a projector"), error);

      g_free (self->projector);
      self->projector = g_strdup (path);
      self->projector_size = shape->output;
    }

  entry->projector = self->projector_size;
  return TRUE;
}

/* The cache is searched apart, since the models that were asked for may not include it. */
static char *
find_draft_download (SpwEntryReader *self, const char *repository, GError **error)
{
  g_autoptr (SpwCatalog) downloads = spw_catalog_new ();
  g_autoptr (GHashTable) paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  SpwSearch search = *self->search;
  const SpwCatalogEntry *download;

  search.catalog = downloads;
  search.paths = paths;
  search.formats = SPW_FIND_GGUF;
  spw_search_hub_cache (&search);
  download = spw_choose_download (downloads, repository, NULL, error);
  return download != NULL ? g_strdup (download->path) : NULL;
}

static gboolean
check_format (const SpwShape *shape, const char *path, const SpwEngine *engine, GError **error)
{
  g_autofree char *reason = NULL;

  if (spw_shape_is_projector (shape))
    return spw_refuse_file (path, _ ("it is a projector, which goes with a model as --mmproj"),
                            error);
  if (shape->format == engine->format)
    return TRUE;

  if (engine->format == SPW_FORMAT_GGUF)
    return spw_refuse_file (
        path, _ ("it is in the safetensors format, and llama.cpp loads only GGUF"), error);

  reason =
      /* Translators: %s is a program's name */
      g_strdup_printf (_ ("it is GGUF, and %s is judged only with safetensors"), engine->title);
  return spw_refuse_file (path, reason, error);
}

static gboolean
read_draft (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error)
{
  const SpwLoadOptions *options = &entry->options;
  g_autofree char *path = g_strdup (options->draft);

  if (path == NULL && options->draft_repository == NULL && options->drafts_itself > 0 &&
      options->repository != NULL)
    path = spw_search_find_prediction_layers (entry->path);
  if (path == NULL && options->draft_repository == NULL)
    return TRUE;
  if (path == NULL && (path = find_draft_download (self, options->draft_repository, error)) == NULL)
    return FALSE;

  entry->draft =
      read_shape (self, path, &(SpwGgufChanges){ .overrides = options->draft_overrides }, error);
  return entry->draft != NULL && check_format (entry->draft, path, &spw_llama_cpp_engine, error);
}

/* Safetensors with no program named are judged as transformers loads them, to which llama.cpp's
 * files and variables mean nothing. */
static gboolean
choose_engine (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error)
{
  const SpwLaunch *launch = self->search->launch;
  gboolean is_served = !spw_catalog_entry_is_from (entry, SPW_ORIGIN_FILE) &&
                       !spw_catalog_entry_is_from (entry, SPW_ORIGIN_HUGGING_FACE);

  if (entry->shape->format == SPW_FORMAT_GGUF || launch->program != NULL || is_served)
    return TRUE;

  spw_load_options_clear (&entry->options);
  spw_load_options_init (&entry->options);
  entry->options.engine = g_strdup (spw_transformers_engine.name);
  spw_load_options_read_masks (&entry->options, (const char *const *) launch->variables);
  return spw_launch_read_arguments (launch, &entry->options, error);
}

static gboolean
check_options (const SpwLoadOptions *options, GError **error)
{
  if (options->flash != FALSE || !spw_tensor_type_is_quantized (options->v_type))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                       _ ("A quantized V cache needs flash attention, which is turned off."));
  return FALSE;
}

/* The name of the mask among @variables that leaves it unclear which GPUs are meant. llama.cpp's
 * own for Vulkan counts them as its loader lists them. Nullable. */
static char *
find_unclear_mask (const SpwMasks *masks, GStrv variables)
{
  for (guint i = 0; variables[i] != NULL; i++)
    if (spw_is_mask (variables[i]) &&
        (!spw_masks_are_understood (masks) || g_str_has_prefix (variables[i], "GGML_")))
      return g_strndup (variables[i], strcspn (variables[i], "="));

  return NULL;
}

/* Reading the masks starts the vendors' libraries, which a process that is followed does not need:
 * it is seen on its GPU. */
static void
find_gpus (SpwEntryReader *self, SpwCatalogEntry *entry)
{
  GStrv variables = entry->options.masks;

  entry->unclear_mask = g_strdup (self->search->launch->gpu_option);
  if (variables == NULL || self->search->query->pid > 0 || entry->unclear_mask != NULL)
    return;

  if (self->masks == NULL ||
      !g_strv_equal ((const char *const *) variables, (const char *const *) self->variables))
    {
      SpwMasks *masks =
          spw_masks_new (self->search->query->sysroot, (const char *const *) variables);

      g_clear_pointer (&self->masks, spw_masks_free);
      g_strfreev (self->variables);
      self->masks = masks;
      self->variables = g_strdupv (variables);
    }

  entry->unclear_mask = find_unclear_mask (self->masks, variables);
  if (entry->unclear_mask != NULL)
    return;

  entry->gpus = spw_masks_list_slots (self->masks);
  entry->sees_no_gpu = entry->gpus == NULL && spw_has_mask ((const char *const *) variables);
}

static gboolean
read_model (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error)
{
  SpwGgufChanges changes = { .overrides = entry->options.overrides,
                             .adapters = (const char *const *) entry->options.adapters };

  if (entry->path == NULL && !find_download (self, entry, error))
    return FALSE;

  entry->shape = read_shape (self, entry->path, &changes, error);
  if (entry->shape == NULL || !choose_engine (self, entry, error))
    return FALSE;

  if (self->storage == &spw_disk && entry->shape->format == SPW_FORMAT_GGUF)
    entry->stamp = spw_gguf_model_get_stamp (entry->path);
  return check_format (entry->shape, entry->path, spw_engine_get (&entry->options), error);
}

/* An entry that has a shape already keeps it. */
gboolean
spw_entry_reader_read (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error)
{
  if (entry->problem != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, entry->problem);
      return FALSE;
    }

  if (!spw_launch_read_arguments (self->search->launch, &entry->options, error) ||
      (entry->shape == NULL && !read_model (self, entry, error)) ||
      !check_options (&entry->options, error) || !read_projector (self, entry, error) ||
      !read_draft (self, entry, error))
    return FALSE;

  find_gpus (self, entry);
  return TRUE;
}
