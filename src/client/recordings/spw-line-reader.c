/* SPDX-License-Identifier: GPL-3.0-or-later */

/* GDataInputStream has no limit on a line. */

#include "config.h"

#include "client/recordings/spw-line-reader.h"

#include <glib/gi18n.h>

#include "client/recordings/spw-gunzip.h"

#define MAX_LINE_BYTES (16u << 20)
#define MAX_BLANK_BYTES (64u << 20)
#define LEAST_LINE_BYTES 64
#define CHUNK_BYTES 65536
#define UTF8_BOM "\xef\xbb\xbf"

struct _SpwLineReader
{
  GBufferedInputStream *stream;
  SpwGunzip *gunzip;
  gboolean sniffed;

  char chunk[CHUNK_BYTES + 1]; /* text that is not yet part of a line */
  gsize start;
  gsize end;
  guint newlines;
  guint number;
};

SpwLineReader *
spw_line_reader_new (GInputStream *stream)
{
  SpwLineReader *self = g_new0 (SpwLineReader, 1);

  self->stream = G_BUFFERED_INPUT_STREAM (g_buffered_input_stream_new_sized (stream, CHUNK_BYTES));
  self->gunzip = spw_gunzip_new (self->stream);

  return self;
}

void
spw_line_reader_free (SpwLineReader *self)
{
  g_object_unref (self->stream);
  spw_gunzip_free (self->gunzip);
  g_free (self);
}

/* Returns FALSE at the end or on an error. */
static gboolean
sniff (SpwLineReader *self, GCancellable *cancellable, GError **error)
{
  const char *data;
  gsize length;

  if (g_buffered_input_stream_fill (self->stream, -1, cancellable, error) <= 0)
    return FALSE;

  self->sniffed = TRUE;
  data = g_buffered_input_stream_peek_buffer (self->stream, &length);
  if (length >= 2 && (memcmp (data, "\xff\xfe", 2) == 0 || memcmp (data, "\xfe\xff", 2) == 0))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("The text is in UTF-16; save it as UTF-8"));
      return FALSE;
    }

  return TRUE;
}

/* Returns FALSE at the end or on an error. */
static gboolean
refill (SpwLineReader *self, GCancellable *cancellable, GError **error)
{
  gssize count;

  if (!self->sniffed && !sniff (self, cancellable, error))
    return FALSE;

  count = spw_gunzip_read (self->gunzip, self->chunk, CHUNK_BYTES, cancellable, error);
  self->start = 0;
  self->end = MAX (count, 0);
  return count > 0;
}

/* Returns FALSE if the stream has ended, perhaps with something in @line. */
static gboolean
read_line (SpwLineReader *self, GString *line, GCancellable *cancellable, GError **error)
{
  self->number = self->newlines + 1;

  while (self->start < self->end || refill (self, cancellable, error))
    {
      gsize stop;

      /* A NUL ends a line too: a power cut can leave a file padded with them. */
      self->chunk[self->end] = '\0';
      stop = self->start + strcspn (self->chunk + self->start, "\r\n");
      g_string_append_len (line, self->chunk + self->start, (gssize) (stop - self->start));
      self->start = MIN (stop + 1, self->end);

      if (line->len > MAX_LINE_BYTES)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                               _ ("The line is longer than 16 MiB"));
          return FALSE;
        }
      if (stop < self->end)
        {
          self->newlines += self->chunk[stop] == '\n';
          return TRUE;
        }
    }

  return FALSE;
}

/* Passes over the empty lines at the start of the chunk, and returns how many bytes they had. */
static gsize
skip_empty_lines (SpwLineReader *self)
{
  const char *start = self->chunk + self->start, *end = self->chunk + self->end, *p = start;

  for (; p < end && (*p == '\0' || *p == '\n' || *p == '\r'); p++)
    self->newlines += *p == '\n';

  self->start += p - start;
  return p - start;
}

/* Returns the next line that is not blank; NULL at the end or with @error set. */
char *
spw_line_reader_next (SpwLineReader *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) line = g_string_new (NULL);
  GError *local_error = NULL;
  gboolean has_more = TRUE;
  gsize n_blank = 0;

  while (has_more && !g_cancellable_set_error_if_cancelled (cancellable, error))
    {
      /* A short line costs as much time as a long one. */
      n_blank += MAX (line->len, LEAST_LINE_BYTES) + skip_empty_lines (self);
      if (n_blank > MAX_BLANK_BYTES)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                               _ ("There is nothing but empty lines or zero bytes for too long"));
          return NULL;
        }

      has_more = read_line (self, g_string_truncate (line, 0), cancellable, &local_error);
      if (local_error != NULL)
        {
          g_propagate_error (error, local_error);
          return NULL;
        }

      if (g_str_has_prefix (line->str, UTF8_BOM))
        g_string_erase (line, 0, strlen (UTF8_BOM));
      if (line->str[strspn (line->str, " \t")] != '\0')
        return g_string_free (g_steal_pointer (&line), FALSE);
    }

  return NULL;
}

/* Of the line last read or failed on, from 1. */
guint
spw_line_reader_get_number (const SpwLineReader *self)
{
  return self->number;
}

/* Whether damaged gzip data has been passed over since the last call. */
gboolean
spw_line_reader_take_damage (SpwLineReader *self)
{
  return spw_gunzip_take_damage (self->gunzip);
}
