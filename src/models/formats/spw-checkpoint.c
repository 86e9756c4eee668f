/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-checkpoint.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "base/spw-reading.h"
#include "models/formats/spw-checkpoint-builder.h"

#define MAX_COMPONENTS 32

static SpwStream *
open_in (const SpwStorage *storage, const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return spw_stream_open (storage, path);
}

/* Opens the first of @names that is there. Nullable. */
static SpwStream *
open_first (const SpwStorage *storage, const char *folder, const char *const *names)
{
  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autoptr (SpwStream) stream = open_in (storage, folder, names[i]);

      if (!spw_stream_is_missing (stream))
        return g_steal_pointer (&stream);
    }

  return NULL;
}

static gboolean
has_any (const SpwStorage *storage, const char *folder, const char *const *names)
{
  g_autoptr (SpwStream) stream = open_first (storage, folder, names);

  return stream != NULL;
}

/* Says why @folder has no weights. */
static const char *
explain_lack (const SpwStorage *storage, const char *folder)
{
  static const char *const pickles[] = { "pytorch_model.bin", "pytorch_model.bin.index.json",
                                         "diffusion_pytorch_model.bin", NULL };

  if (has_any (storage, folder, pickles))
    return spw_describe_pickle ();
  if (has_any (storage, folder, (const char *[]){ "adapter_config.json", NULL }))
    return _ ("it is a LoRA adapter, and not a whole model");
  if (has_any (storage, folder, (const char *[]){ "config.json", NULL }))
    return _ ("it has no model.safetensors and no index of shards, like an unfinished download");

  return _ ("it is a folder, and holds no model in safetensors");
}

/* A folder can have the same weights twice, in other types or for other programs. Only those count
 * that a loader would take. @named is nullable. */
static SpwStream *
open_weights (const SpwStorage *storage, const char *folder, const char *named, GError **error)
{
  static const char *const usual[] = {
    "model.safetensors",
    "model.safetensors.index.json",
    "diffusion_pytorch_model.safetensors",
    "diffusion_pytorch_model.safetensors.index.json",
    "model.fp16.safetensors",
    "model.safetensors.index.fp16.json",
    "diffusion_pytorch_model.fp16.safetensors",
    "diffusion_pytorch_model.safetensors.index.fp16.json",
    "consolidated.safetensors",
    "consolidated.safetensors.index.json",
    NULL,
  };
  SpwStream *weights =
      open_first (storage, folder, named != NULL ? (const char *[]){ named, NULL } : usual);

  if (weights == NULL)
    spw_refuse_file (folder, explain_lack (storage, folder), error);

  return weights;
}

/* Reads @weights, or with NULL those of @folder, with the folder's configuration if it has one. */
static SpwShape *
read_model (const SpwStorage *storage, const char *folder, SpwStream *weights, GError **error)
{
  g_autoptr (SpwStream) file = open_in (storage, folder, "config.json");
  g_autoptr (JsonNode) root = spw_read_python_json (file);
  const char *named = spw_json_peek_text (root, "transformers_weights");
  g_autoptr (SpwStream) found = NULL;
  SpwModelConfig config;

  if (named != NULL && !spw_is_inner_path (named))
    /* Translators: %s is a path */
    spw_stream_fail (file, _ ("it names “%s”, which is outside its folder"), named);
  if (!spw_stream_is_missing (file) && !spw_stream_check (file, error))
    return NULL;

  if (weights == NULL && (found = open_weights (storage, folder, named, error)) == NULL)
    return NULL;

  spw_model_config_init (&config, root);
  return spw_checkpoint_build (found != NULL ? found : weights, &config, file->path, error);
}

/* @weights is a file of tensors or an index. */
SpwShape *
spw_checkpoint_read_file (SpwStream *weights, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (weights->path);

  return spw_stream_check (weights, error) ? read_model (weights->storage, folder, weights, error)
                                           : NULL;
}

static void
add_size (const SpwSafetensor *tensor, gpointer sum)
{
  *(gint64 *) sum = spw_size_add (*(gint64 *) sum, tensor->size);
}

/* A component without a config.json, such as a tokenizer, has no weights. */
static gboolean
add_component (SpwShape *shape,
               const SpwStorage *storage,
               const char *root,
               const char *name,
               GError **error)
{
  g_autofree char *folder = g_build_filename (root, name, NULL);
  gboolean is_denoiser = g_str_has_prefix (name, "unet") || g_str_has_prefix (name, "transformer");
  g_autoptr (SpwStream) weights = NULL;
  gint64 size = 0;

  if (!is_denoiser && !has_any (storage, folder,
                                (const char *[]){ "config.json", "model.safetensors",
                                                  "diffusion_pytorch_model.safetensors", NULL }))
    return TRUE;

  weights = open_weights (storage, folder, NULL, error);
  if (weights == NULL || !spw_safetensors_read (weights, add_size, &size, error))
    return FALSE;

  shape->file_size = shape->input = spw_size_add (shape->input, size);
  shape->largest_part = MAX (shape->largest_part, size);
  if (is_denoiser)
    shape->denoiser = spw_size_add (shape->denoiser, size);
  if (g_str_has_prefix (name, "text_encoder"))
    shape->text_encoders = spw_size_add (shape->text_encoders, size);

  return TRUE;
}

/* Each component is a member with a library and a class, which are null if it is left out. */
static GStrv
list_components (SpwStream *index, JsonNode *root)
{
  g_autoptr (GList) names =
      index->failure == NULL ? json_object_get_members (spw_json_get_object (root)) : NULL;
  GStrv components = g_new0 (char *, 1);

  for (const GList *name = names; name != NULL && index->failure == NULL; name = name->next)
    {
      g_autofree char *library =
          spw_json_read_text (spw_json_get_element (spw_json_get_member (root, name->data), 0));

      if (library != NULL && !spw_is_inner_path (name->data))
        /* Translators: %s is a path */
        spw_stream_fail (index, _ ("it names “%s”, which is outside its folder"),
                         (char *) name->data);
      if (library != NULL)
        spw_words_add (&components, name->data);
      if (g_strv_length (components) > MAX_COMPONENTS)
        spw_stream_fail_absurd (index);
    }

  return components;
}

static SpwShape *
read_pipeline (SpwStream *index, const char *folder, GError **error)
{
  g_autoptr (JsonNode) root = spw_read_python_json (index);
  const char *class = spw_json_peek_text (root, "_class_name");
  g_autoptr (SpwShape) shape = spw_shape_new (class != NULL ? class : "", 0);
  g_auto (GStrv) components = list_components (index, root);

  shape->format = SPW_FORMAT_SAFETENSORS;
  shape->kind = SPW_SHAPE_DIFFUSION;
  for (guint i = 0; index->failure == NULL && components[i] != NULL; i++)
    if (!add_component (shape, index->storage, folder, components[i], error))
      return NULL;

  if (shape->input == 0)
    spw_stream_fail (index, _ ("it names no weights"));

  return spw_stream_check (index, error) ? g_steal_pointer (&shape) : NULL;
}

SpwShape *
spw_checkpoint_read_folder (const SpwStorage *storage, const char *folder, GError **error)
{
  g_autoptr (SpwStream) index = open_in (storage, folder, "model_index.json");

  if (spw_stream_is_missing (index))
    return read_model (storage, folder, NULL, error);

  return read_pipeline (index, folder, error);
}
