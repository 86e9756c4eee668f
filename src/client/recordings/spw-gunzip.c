/* SPDX-License-Identifier: GPL-3.0-or-later */

/* zlib takes whatever follows a tear for more of the same member, and makes up text from it. So it
 * is never given the next member's header, nor zeros that no data follows. */

#include "config.h"

#include "client/recordings/spw-gunzip.h"

#include <glib/gi18n.h>

#define HEADER_BYTES 10
#define MAX_SKIPPED_BYTES (64u << 20)

/* GLib drops the text of a call that fails, so each call gets little. */
#define MAX_PIECE_BYTES 512

/* So many zeros are a block that never reached the disk. */
#define HOLE_BYTES 4096

typedef enum
{
  IN_PLAIN_TEXT,
  IN_MEMBER,
  IN_DAMAGE, /* until the next header */
} Place;

struct _SpwGunzip
{
  GBufferedInputStream *stream;
  GConverter *zlib;
  Place place;
  gboolean has_damage;    /* that has not been taken */
  gsize n_skipped;        /* of the present damage */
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

/* How much of @data, up to @most, surely comes before the next header. Its first byte does, and is
 * not zero; nor is its last. */
static gsize
measure_piece (const guint8 *data, gsize length, gsize most)
{
  const guint8 *limit = data + MIN (length, most), *end = data + 1;

  while ((end = memchr (end, 0x1f, limit - end)) != NULL && data + length - end >= HEADER_BYTES &&
         !is_header (end, data + length - end))
    end++;

  for (end = end != NULL ? end : limit; end[-1] == 0;)
    end--;

  return end - data;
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

static void
skip (SpwGunzip *self, gsize length)
{
  g_input_stream_skip (G_INPUT_STREAM (self->stream), length, NULL, NULL);
}

static void
hold_zeros_back (SpwGunzip *self, const guint8 *data, gsize length)
{
  gsize count = 0;

  while (count < length && data[count] == 0)
    count++;
  skip (self, count);
  self->n_zeros += count;
}

static void
enter_damage (SpwGunzip *self)
{
  self->place = IN_DAMAGE;
  self->has_damage = TRUE;
}

/* Returns how much @text it has made. @length goes in, and comes out as what was used. With no
 * input it gives what zlib still has, and to have nothing is then no damage. */
static gsize
inflate_piece (SpwGunzip *self, const guint8 *data, gsize *length, char *text, gsize size)
{
  gsize given = *length, written = 0;
  GConverterResult result = g_converter_convert (self->zlib, data, given, text, size,
                                                 G_CONVERTER_NO_FLAGS, length, &written, NULL);

  self->has_more_text = result == G_CONVERTER_CONVERTED && written == size;
  if (result == G_CONVERTER_FINISHED)
    self->place = IN_PLAIN_TEXT;
  if (result != G_CONVERTER_ERROR)
    return written;

  *length = 0;
  if (given > 0)
    enter_damage (self);
  return 0;
}

/* Passes on the zeros that were held back, now that data follows them. */
static gsize
release_zeros (SpwGunzip *self, char *text, gsize size)
{
  static const guint8 zeros[MAX_PIECE_BYTES];
  gsize length = MIN (self->n_zeros, sizeof zeros), count;

  if (self->place == IN_MEMBER && self->n_zeros >= HOLE_BYTES)
    enter_damage (self);
  if (self->place != IN_MEMBER)
    {
      self->n_zeros = 0;
      *text = '\0';
      return 1;
    }

  count = inflate_piece (self, zeros, &length, text, size);
  self->n_zeros -= length;
  return count;
}

/* Turns the next of @data, whose first byte is not zero, into text. */
static gsize
read_piece (SpwGunzip *self, const guint8 *data, gsize length, char *text, gsize size)
{
  gsize count = 0;

  if (is_header (data, length) ||
      (self->place == IN_PLAIN_TEXT && length >= 2 && memcmp (data, "\x1f\x8b", 2) == 0))
    {
      g_converter_reset (self->zlib);
      self->place = IN_MEMBER;
      self->n_zeros = self->n_skipped = 0;
    }
  if (self->n_zeros > 0)
    return release_zeros (self, text, size);

  length = measure_piece (data, length, self->place == IN_MEMBER ? MAX_PIECE_BYTES : size);
  if (self->place == IN_MEMBER)
    count = inflate_piece (self, data, &length, text, size);
  else if (self->place == IN_DAMAGE)
    self->n_skipped += length;
  else
    memcpy (text, data, count = length);

  skip (self, MAX (length, self->place == IN_DAMAGE));
  return count;
}

/* Returns how much it has put into @text: 0 at the end, and -1 on an error. */
gssize
spw_gunzip_read (SpwGunzip *self, char *text, gsize size, GCancellable *cancellable, GError **error)
{
  gsize count = 0, length = 0;

  if (self->has_more_text)
    count = inflate_piece (self, (const guint8 *) "", &length, text, size);

  while (count == 0)
    {
      const guint8 *data;

      if (self->n_zeros + self->n_skipped > MAX_SKIPPED_BYTES)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                               _ ("There is nothing but empty lines or zero bytes for too long"));
          return -1;
        }
      if (!fill (self, cancellable, error))
        return -1;

      data = g_buffered_input_stream_peek_buffer (self->stream, &length);
      if (length == 0)
        break;

      if (data[0] == 0)
        hold_zeros_back (self, data, length);
      else
        count = read_piece (self, data, length, text, size);
    }

  return (gssize) count;
}

/* Whether damaged data has been passed over since the last call. */
gboolean
spw_gunzip_take_damage (SpwGunzip *self)
{
  gboolean has_damage = self->has_damage;

  self->has_damage = FALSE;
  return has_damage;
}
