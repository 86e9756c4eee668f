/* SPDX-License-Identifier: GPL-3.0-or-later */

/* zlib takes whatever follows a tear for more of the same member, and makes up text from it. So it
 * is never given the next member's header, nor zeros that no data follows. */

#include "config.h"

#include "util/spw-gunzip.h"

#include <glib/gi18n.h>

#define HEADER_BYTES 10
#define MAX_ZEROS (64u << 20)

struct _SpwGunzip
{
  GBufferedInputStream *stream;
  GConverter *zlib;
  gboolean is_in_member;
  gboolean has_more_text; /* zlib has filled the last buffer */
  gsize n_zeros;          /* that have been read and held back */
};

SpwGunzip *
spw_gunzip_new (GBufferedInputStream *stream)
{
  SpwGunzip *self = g_new0 (SpwGunzip, 1);

  self->stream = g_object_ref (stream);
  self->zlib = G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  return self;
}

void
spw_gunzip_free (SpwGunzip *self)
{
  g_object_unref (self->stream);
  g_object_unref (self->zlib);
  g_free (self);
}

/* Whether @data begins a header as gzip and zlib write it: no flag but a name's, and Unix or no
 * system. Compressed data looks so by chance once in 20 TiB. */
static gboolean
is_header (const guint8 *data, gsize length)
{
  return length >= HEADER_BYTES && memcmp (data, "\x1f\x8b\x08", 3) == 0 && (data[3] & ~8) == 0 &&
         data[8] <= 4 && data[8] % 2 == 0 && (data[9] == 3 || data[9] == 255);
}

/* How much of @data surely belongs to one member. Its first byte does, and is not zero. */
static gsize
measure_piece (const guint8 *data, gsize length)
{
  gsize end = 1;

  while (end < length && !(data[end] == 0x1f &&
                           (length - end < HEADER_BYTES || is_header (data + end, length - end))))
    end++;
  while (data[end - 1] == 0)
    end--;

  return end;
}

/* Buffers something, and all of a header if one may begin there. Returns FALSE on an error. */
static gboolean
fill (SpwGunzip *self, GCancellable *cancellable, GError **error)
{
  gssize count = 1;

  while (count > 0)
    {
      gsize length;
      const guint8 *data = g_buffered_input_stream_peek_buffer (self->stream, &length);

      if (length >= HEADER_BYTES || (length > 0 && data[0] != 0x1f))
        break;
      count = g_buffered_input_stream_fill (self->stream, -1, cancellable, error);
    }

  return count >= 0;
}

static gboolean
hold_zeros_back (SpwGunzip *self, const guint8 *data, gsize length, GError **error)
{
  gsize count = 0;

  while (count < length && data[count] == 0)
    count++;
  g_input_stream_skip (G_INPUT_STREAM (self->stream), count, NULL, NULL);
  self->n_zeros += count;
  if (self->n_zeros <= MAX_ZEROS)
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       _ ("There is nothing but empty lines or zero bytes for too long"));
  return FALSE;
}

/* Returns how much @text it has made, or -1. @length goes in, and comes out as what was used. */
static gssize
inflate_piece (SpwGunzip *self,
               const guint8 *data,
               gsize *length,
               char *text,
               gsize size,
               GError **error)
{
  gsize written = 0;
  GConverterResult result = g_converter_convert (self->zlib, data, *length, text, size,
                                                 G_CONVERTER_NO_FLAGS, length, &written, error);

  self->is_in_member = result == G_CONVERTER_CONVERTED;
  self->has_more_text = self->is_in_member && written == size;
  if (result == G_CONVERTER_FINISHED)
    g_converter_reset (self->zlib);

  return result != G_CONVERTER_ERROR ? (gssize) written : -1;
}

/* Passes on the next of the zeros that were held back, or else of @data. */
static gssize
inflate_next (SpwGunzip *self,
              const guint8 *data,
              gsize length,
              char *text,
              gsize size,
              GError **error)
{
  static const guint8 zeros[256];
  gssize count;

  if (is_header (data, length) || !self->is_in_member)
    {
      g_converter_reset (self->zlib);
      self->n_zeros = 0;
    }

  if (self->n_zeros > 0)
    {
      length = MIN (self->n_zeros, sizeof zeros);
      count = inflate_piece (self, zeros, &length, text, size, error);
      self->n_zeros -= length;
      return count;
    }

  length = measure_piece (data, length);
  count = inflate_piece (self, data, &length, text, size, error);
  g_input_stream_skip (G_INPUT_STREAM (self->stream), length, NULL, NULL);
  return count;
}

/* Returns the text that zlib still has of its earlier input. To have none is no error. */
static gssize
drain (SpwGunzip *self, char *text, gsize size)
{
  gsize length = 0;
  gssize count = inflate_piece (self, (const guint8 *) "", &length, text, size, NULL);

  self->is_in_member |= count < 0;
  return MAX (count, 0);
}

/* Returns how much it has put into @text: 0 at the end, and -1 on an error. */
gssize
spw_gunzip_read (SpwGunzip *self, char *text, gsize size, GCancellable *cancellable, GError **error)
{
  gssize count = self->has_more_text ? drain (self, text, size) : 0;

  while (count == 0)
    {
      const guint8 *data;
      gsize length;

      if (!fill (self, cancellable, error))
        return -1;

      data = g_buffered_input_stream_peek_buffer (self->stream, &length);
      if (length == 0)
        break;

      if (data[0] != 0)
        count = inflate_next (self, data, length, text, size, error);
      else if (!hold_zeros_back (self, data, length, error))
        return -1;
    }

  return count;
}
