/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "models/formats/spw-gguf.h"

#define MAX_KEY_BYTES 65535
#define LONG_LIST 10000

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
read_type (SpwStream *stream, guint64 *type, gboolean *is_array)
{
  *type = spw_stream_read_unsigned (stream, 4);
  *is_array = *type == TYPE_ARRAY;
  if (!*is_array)
    return 1;

  *type = spw_stream_read_unsigned (stream, 4);
  return spw_stream_read_unsigned (stream, 8);
}

/* The end of a list of strings that an earlier file had. */
typedef struct
{
  gint64 length; /* of the list, in bytes */
  guint8 tail[64];
} ListEnd;

/* Moves past the list that begins here, if it has the same bytes at the same place as @known. */
static gboolean
jump_to_end (SpwStream *stream, const ListEnd *known)
{
  gint64 start = stream->position;
  guint8 tail[sizeof known->tail];

  if (known == NULL || start + known->length > MIN (stream->size, SPW_MAX_HEADER))
    return FALSE;

  stream->position += known->length - (gint64) sizeof tail;
  spw_stream_read (stream, tail, sizeof tail);
  if (memcmp (tail, known->tail, sizeof tail) == 0)
    return TRUE;

  stream->position = start;
  return FALSE;
}

/* Strings have to be walked one by one, and a tokenizer's take megabytes. All quantizations of a
 * model have the same, so over a network only the first file's are fetched. */
static void
skip_strings (SpwStream *stream, const char *key, guint64 count)
{
  GHashTable *lists = count >= LONG_LIST ? stream->storage->lists : NULL;
  g_autofree char *id =
      lists != NULL ? g_strdup_printf ("%s %" G_GUINT64_FORMAT, key, count) : NULL;
  gint64 start = stream->position;
  ListEnd end;

  if (lists != NULL && jump_to_end (stream, g_hash_table_lookup (lists, id)))
    return;

  for (guint64 i = 0; i < count && stream->failure == NULL; i++)
    spw_stream_skip (stream, spw_stream_read_unsigned (stream, 8), 1);
  if (lists == NULL || stream->failure != NULL)
    return;

  end.length = stream->position - start;
  stream->position -= (gint64) sizeof end.tail;
  spw_stream_read (stream, end.tail, sizeof end.tail);
  g_hash_table_insert (lists, g_steal_pointer (&id), g_memdup2 (&end, sizeof end));
}

static void
skip_value (SpwStream *stream, const char *key)
{
  gboolean is_array;
  guint64 type, count = read_type (stream, &type, &is_array);
  gint64 start = stream->position;

  if (type != TYPE_STRING && get_size (type) == 0)
    spw_stream_fail (stream, _ ("it is damaged, since its header has a value of an unknown type"));

  /* For strings this only checks that there is room for their lengths. */
  spw_stream_skip (stream, count, type == TYPE_STRING ? 8 : get_size (type));
  if (type != TYPE_STRING)
    return;

  stream->position = start;
  skip_strings (stream, key, count);
}

void
spw_gguf_index_keys (SpwGguf *self, guint64 n_keys)
{
  for (guint64 i = 0; i < n_keys && self->stream->failure == NULL; i++)
    {
      char key[KEPT_BYTES];
      guint64 length = spw_stream_read_text (self->stream, key, sizeof key);

      if (length > MAX_KEY_BYTES)
        spw_stream_fail_absurd (self->stream);
      if (length < sizeof key)
        g_hash_table_insert (self->keys, g_strdup (key), GINT_TO_POINTER (self->stream->position));
      skip_value (self->stream, key);
    }
}

/* Moves the stream to the value of @key, if there is one. */
static gboolean
seek (SpwGguf *self, const char *key)
{
  self->stream->position = GPOINTER_TO_INT (g_hash_table_lookup (self->keys, key));
  return self->stream->position > 0;
}

static double
read_number (SpwStream *stream, guint64 type)
{
  guint size = get_size (type);
  guint64 bits = spw_stream_read_unsigned (stream, size);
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

  is_valid = read_type (self->stream, &type, &is_array) == (guint64) n_counts || !is_array;
  for (gint64 i = 0; i < n_counts; i++)
    {
      if (is_valid && (is_array || i == 0))
        value = read_number (self->stream, type);
      is_valid &= value >= 0 && value <= G_MAXUINT32;
      counts[i] = is_valid ? (gint64) value : 0;
    }

  if (!is_valid)
    /* Translators: %s is the name of a key */
    spw_stream_fail (self->stream, _ ("it is damaged, since its %s is impossible"), key);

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
  return seek (self, key) && spw_stream_read_unsigned (self->stream, 4) == TYPE_ARRAY;
}

/* The start of a string, as it is in the file. */
char *
spw_gguf_get_text (SpwGguf *self, const char *key)
{
  char text[KEPT_BYTES / 2];

  if (!seek (self, key) || spw_stream_read_unsigned (self->stream, 4) != TYPE_STRING)
    return NULL;

  spw_stream_read_text (self->stream, text, sizeof text);
  return g_strdup (text);
}
