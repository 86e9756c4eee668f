/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "models/formats/spw-gguf.h"

#define MAX_KEY_BYTES 65535

/* No key that matters is longer, and neither is any name. */
#define KEPT_BYTES 128

typedef enum
{
  TYPE_U8,
  TYPE_I8,
  TYPE_U16,
  TYPE_I16,
  TYPE_U32,
  TYPE_I32,
  TYPE_F32,
  TYPE_BOOL,
  TYPE_STRING,
  TYPE_ARRAY,
  TYPE_U64,
  TYPE_I64,
  TYPE_F64,
} Type;

/* 0 for a type that is no number. */
static guint
get_size (guint64 type)
{
  static const guint sizes[] = { 1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8 };

  return type < G_N_ELEMENTS (sizes) ? sizes[type] : 0;
}

/* Reads what stands before a value, or before the elements of an array. Returns how many follow. */
static guint64
read_type (SpwGgufStream *stream, guint64 *type, gboolean *is_array)
{
  *type = spw_gguf_stream_read_unsigned (stream, 4);
  *is_array = *type == TYPE_ARRAY;
  if (!*is_array)
    return 1;

  *type = spw_gguf_stream_read_unsigned (stream, 4);
  return spw_gguf_stream_read_unsigned (stream, 8);
}

static void
skip_value (SpwGgufStream *stream)
{
  gboolean is_array;
  guint64 type, count = read_type (stream, &type, &is_array);
  gint64 start = stream->position;

  if (type != TYPE_STRING && get_size (type) == 0)
    spw_gguf_stream_fail (stream,
                          _ ("it is damaged, since its header has a value of an unknown type"));

  /* For strings this only checks that there is room for their lengths. */
  spw_gguf_stream_skip (stream, count, type == TYPE_STRING ? 8 : get_size (type));
  if (type != TYPE_STRING)
    return;

  stream->position = start;
  for (guint64 i = 0; i < count && stream->failure == NULL; i++)
    spw_gguf_stream_skip (stream, spw_gguf_stream_read_unsigned (stream, 8), 1);
}

void
spw_gguf_index_keys (SpwGguf *self, guint64 n_keys)
{
  for (guint64 i = 0; i < n_keys && self->stream.failure == NULL; i++)
    {
      char key[KEPT_BYTES];
      guint64 length = spw_gguf_stream_read_text (&self->stream, key, sizeof key);

      if (length > MAX_KEY_BYTES)
        spw_gguf_stream_fail_absurd (&self->stream);
      if (length < sizeof key)
        g_hash_table_insert (self->keys, g_strdup (key), GINT_TO_POINTER (self->stream.position));
      skip_value (&self->stream);
    }
}

/* Moves the stream to the value of @key, if there is one. */
static gboolean
seek (SpwGguf *self, const char *key)
{
  self->stream.position = GPOINTER_TO_INT (g_hash_table_lookup (self->keys, key));
  return self->stream.position > 0;
}

static double
read_number (SpwGgufStream *stream, guint64 type)
{
  guint size = get_size (type);
  guint64 bits = spw_gguf_stream_read_unsigned (stream, size);
  gboolean is_signed = type == TYPE_I8 || type == TYPE_I16 || type == TYPE_I32 || type == TYPE_I64;
  union
  {
    guint32 bits;
    float value;
  } single = { (guint32) bits };
  union
  {
    guint64 bits;
    double value;
  } twice = { bits };

  if (type == TYPE_F32 || type == TYPE_F64)
    return type == TYPE_F32 ? single.value : twice.value;

  return size == 0 || (is_signed && bits >> (8 * size - 1) != 0) ? NAN : (double) bits;
}

/* Fills @counts from an array of that length, or from one number. Returns FALSE if @key is absent.
 */
gboolean
spw_gguf_get_counts (SpwGguf *self, const char *key, gint64 *counts, gint64 n_counts)
{
  gboolean is_array, is_valid;
  guint64 type;
  double value = 0;

  if (!seek (self, key))
    return FALSE;

  is_valid = read_type (&self->stream, &type, &is_array) == (guint64) n_counts || !is_array;
  for (gint64 i = 0; i < n_counts; i++)
    {
      if (is_valid && (is_array || i == 0))
        value = read_number (&self->stream, type);
      is_valid &= value >= 0 && value <= G_MAXUINT32;
      counts[i] = is_valid ? (gint64) value : 0;
    }

  if (!is_valid)
    /* Translators: %s is the name of a key */
    spw_gguf_stream_fail (&self->stream, _ ("it is damaged, since its %s is impossible"), key);

  return TRUE;
}

gint64
spw_gguf_get_count (SpwGguf *self, const char *key, gint64 fallback)
{
  gint64 count;

  return spw_gguf_get_counts (self, key, &count, 1) ? count : fallback;
}

gboolean
spw_gguf_is_array (SpwGguf *self, const char *key)
{
  return seek (self, key) && spw_gguf_stream_read_unsigned (&self->stream, 4) == TYPE_ARRAY;
}

/* The start of a string, as it is in the file. */
char *
spw_gguf_get_text (SpwGguf *self, const char *key)
{
  char text[KEPT_BYTES / 2];

  if (!seek (self, key) || spw_gguf_stream_read_unsigned (&self->stream, 4) != TYPE_STRING)
    return NULL;

  spw_gguf_stream_read_text (&self->stream, text, sizeof text);
  return g_strdup (text);
}
