/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-gguf.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "models/formats/spw-model-format.h"
#include "models/formats/spw-tensor-type.h"

#define MAX_DIMENSIONS 4
#define DEFAULT_ALIGNMENT 32

static void
check_start (SpwStream *stream)
{
  guint64 version;

  spw_model_format_expect (stream, SPW_FORMAT_GGUF);
  stream->position = strlen ("GGUF");
  version = spw_stream_read_unsigned (stream, 4);
  if (version != 2 && version != 3)
    spw_stream_fail (
        stream,
        /* Translators: %u is a version number */
        _ ("it is GGUF version %u, and only versions 2 and 3 in little-endian order are known"),
        (guint) version);
}

/* Leaves the size unknown for a type that is. */
static void
read_tensor (SpwStream *stream, SpwTensor *tensor)
{
  guint64 name_length = spw_stream_read_text (stream, tensor->name, sizeof tensor->name);
  guint64 n_dimensions = spw_stream_read_unsigned (stream, 4), offset;
  double dimensions[MAX_DIMENSIONS] = { 1, 1, 1, 1 }, elements = 1;
  const SpwTensorType *type;

  if (name_length >= sizeof tensor->name || n_dimensions > MAX_DIMENSIONS)
    spw_stream_fail_absurd (stream);

  for (guint i = 0; i < MIN (n_dimensions, MAX_DIMENSIONS); i++)
    {
      dimensions[i] = (double) spw_stream_read_unsigned (stream, 8);
      elements *= dimensions[i];
    }
  type = spw_tensor_type_get ((gint64) spw_stream_read_unsigned (stream, 4));
  offset = spw_stream_read_unsigned (stream, 8);

  if (fmax (elements, dimensions[1]) > (double) SPW_SIZE_MAX || offset > SPW_SIZE_MAX ||
      (type != NULL && fmod (dimensions[0], type->block_elements) != 0))
    {
      spw_stream_fail_absurd (stream);
      return;
    }

  tensor->n_rows = (gint64) dimensions[1];
  tensor->offset = (gint64) offset;
  tensor->size =
      type != NULL ? (gint64) elements / type->block_elements * type->block_bytes : SPW_UNKNOWN;
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const SpwTensor *) a)->offset, second = ((const SpwTensor *) b)->offset;

  return (first > second) - (first < second);
}

/* Checks that the file holds all of its tensors. One of an unknown type reaches up to the next. */
static void
measure_tensors (SpwGguf *self)
{
  gint64 header_size = self->stream->position;
  gint64 alignment = spw_gguf_get_count (self, "general.alignment", DEFAULT_ALIGNMENT);
  gint64 data_size, next;

  if (alignment == 0 || (alignment & (alignment - 1)) != 0)
    {
      spw_stream_fail_absurd (self->stream);
      return;
    }

  next = data_size = self->stream->size - (header_size + alignment - 1) / alignment * alignment;
  g_array_sort (self->tensors, compare_offsets);
  for (guint i = self->tensors->len; i > 0; i--)
    {
      SpwTensor *tensor = &g_array_index (self->tensors, SpwTensor, i - 1);

      if (!spw_is_known (tensor->size))
        tensor->size = MAX (next - tensor->offset, 1);
      if (tensor->offset + tensor->size > data_size)
        spw_stream_fail_short (self->stream);
      next = tensor->offset;
    }
}

/* @stream must outlive it. */
SpwGguf *
spw_gguf_read (SpwStream *stream)
{
  SpwGguf *self = g_new0 (SpwGguf, 1);
  guint64 n_tensors, n_keys;

  self->stream = stream;
  self->keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->tensors = g_array_new (FALSE, TRUE, sizeof (SpwTensor));

  check_start (stream);
  n_tensors = spw_stream_read_unsigned (stream, 8);
  n_keys = spw_stream_read_unsigned (stream, 8);
  if (MAX (n_tensors, n_keys) > SPW_GGUF_MAX_ITEMS)
    spw_stream_fail_absurd (stream);

  spw_gguf_index_keys (self, n_keys);
  for (guint i = 0; i < n_tensors && stream->failure == NULL; i++)
    read_tensor (stream, &g_array_index (g_array_set_size (self->tensors, i + 1), SpwTensor, i));
  if (stream->failure == NULL)
    measure_tensors (self);

  return self;
}

void
spw_gguf_free (SpwGguf *self)
{
  g_hash_table_unref (self->keys);
  g_array_unref (self->tensors);
  g_free (self);
}
