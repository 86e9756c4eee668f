/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-gguf-model.h"

#include <glib/gi18n.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/spw-reading.h"
#include "models/formats/spw-shape-builder.h"

#define MAX_PARTS 1024
#define PART_ENDING "-00001-of-00003.gguf"

/* How many parts the name of @path tells of; 0 if it is no part's name. */
static gint64
count_named_parts (const char *path)
{
  const char *ending = path + MAX ((gssize) strlen (path) - (gssize) strlen (PART_ENDING), 0);

  if (!g_str_has_suffix (path, ".gguf") || *ending != '-' ||
      strspn (ending + 1, G_CSET_DIGITS) != 5 || !g_str_has_prefix (ending + 6, "-of-") ||
      strspn (ending + 10, G_CSET_DIGITS) != 5)
    return 0;

  return g_ascii_strtoll (ending + 10, NULL, 10);
}

/* Goes by names alone, since in a cache each part is a link to a blob. @index counts from 0. */
static char *
get_part (const char *path, gint64 index)
{
  gint64 n_parts = count_named_parts (path);

  if (n_parts == 0)
    return g_strdup (path);

  return g_strdup_printf ("%.*s-%05d-of-%05d.gguf", (int) (strlen (path) - strlen (PART_ENDING)),
                          path, (int) index + 1, (int) n_parts);
}

char *
spw_gguf_model_get_first_part (const char *path)
{
  return get_part (path, 0);
}

/* A digest of the place, size and time of each part. It changes when the model does. */
char *
spw_gguf_model_get_stamp (const char *path)
{
  g_autoptr (GString) facts = g_string_new (NULL);

  for (gint64 i = 0; i < CLAMP (count_named_parts (path), 1, MAX_PARTS); i++)
    {
      g_autofree char *part = get_part (path, i);
      g_autofree char *real = realpath (part, NULL);
      struct stat status = { 0 };

      stat (part, &status);
      g_string_append_printf (facts, "%s %jd %jd.%ld\n", real != NULL ? real : part,
                              (intmax_t) status.st_size, (intmax_t) status.st_mtim.tv_sec,
                              (long) status.st_mtim.tv_nsec);
    }

  return g_compute_checksum_for_string (G_CHECKSUM_SHA1, facts->str, -1);
}

typedef struct
{
  SpwShapeBuilder builder;
  const SpwStorage *storage;
  gint64 n_parts; /* as the first part says */
  gint64 n_tensors;
} Reading;

static void
add_part (Reading *self, SpwGguf *part, const char *path, gint64 index)
{
  gint64 n_parts = MAX (spw_gguf_get_count (part, "split.count", 1), 1);

  if (index == 0)
    self->n_parts = n_parts;
  self->n_tensors += part->tensors->len;

  if (n_parts > MAX_PARTS || self->n_tensors > SPW_GGUF_MAX_ITEMS)
    spw_stream_fail_absurd (part->stream);
  if (n_parts > 1 && count_named_parts (path) == 0)
    spw_stream_fail (
        part->stream,
        _ ("it is one part of a split model, and its name no longer leads to the others"));
  if (self->n_parts > 1 &&
      (n_parts != count_named_parts (path) || spw_gguf_get_count (part, "split.no", 0) != index ||
       (index + 1 == n_parts &&
        spw_gguf_get_count (part, "split.tensors.count", self->n_tensors) != self->n_tensors)))
    spw_stream_fail (part->stream, _ ("it is not the part of this split model that its name says"));

  if (part->stream->failure == NULL)
    {
      spw_shape_builder_add (&self->builder, part);
      self->builder.shape->file_size =
          spw_size_add (self->builder.shape->file_size, part->stream->size);
    }
  if (index + 1 == self->n_parts && self->n_tensors == 0)
    spw_stream_fail (part->stream, _ ("it holds no language model"));
}

static gboolean
read_part (Reading *self, const char *given, gint64 index, GError **error)
{
  g_autofree char *path = get_part (given, index);
  g_autoptr (SpwStream) stream = spw_stream_open (self->storage, path);
  g_autoptr (SpwGguf) part = NULL;

  if (spw_stream_is_missing (stream) && (index > 0 || g_file_test (given, G_FILE_TEST_EXISTS)))
    return spw_refuse_file (path, _ ("this part of a split model is missing"), error);

  part = spw_gguf_read (stream);
  add_part (self, part, path, index);
  return spw_stream_check (stream, error);
}

static gboolean
read_adapter (Reading *self, const char *path, GError **error)
{
  g_autoptr (SpwStream) stream = spw_stream_open (&spw_disk, path);
  g_autoptr (SpwGguf) adapter = spw_gguf_read (stream);
  g_autofree char *type = spw_gguf_get_text (adapter, "general.type");

  if (g_strcmp0 (type, "adapter") != 0)
    spw_stream_fail (stream, _ ("it is not a LoRA adapter"));

  spw_shape_builder_add (&self->builder, adapter);
  return spw_stream_check (stream, error);
}

static gboolean
read_all (Reading *self, const char *path, const char *const *adapters, GError **error)
{
  for (gint64 i = 0; i < self->n_parts; i++)
    if (!read_part (self, path, i, error))
      return FALSE;

  for (guint i = 0; adapters != NULL && adapters[i] != NULL; i++)
    if (!read_adapter (self, adapters[i], error))
      return FALSE;

  return spw_overrides_check (self->builder.overrides, error);
}

/* @path can be any of the parts. Fails with G_IO_ERROR_NOT_FOUND only if that one or an adapter is
 * missing. */
SpwShape *
spw_gguf_model_read (const SpwStorage *storage,
                     const char *path,
                     const SpwGgufChanges *changes,
                     GError **error)
{
  g_autoptr (SpwOverrides) overrides =
      changes->overrides != NULL ? spw_overrides_new (changes->overrides, error) : NULL;
  Reading reading = { .builder.overrides = overrides, .storage = storage, .n_parts = 1 };

  if (changes->overrides != NULL && overrides == NULL)
    return NULL;
  if (read_all (&reading, path, changes->adapters, error))
    return spw_shape_builder_finish (&reading.builder);

  spw_shape_builder_clear (&reading.builder);
  return NULL;
}
