/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-gguf-stream.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

void
spw_gguf_stream_fail (SpwGgufStream *self, const char *format, ...)
{
  va_list args;

  if (self->failure != NULL)
    return;

  va_start (args, format);
  self->failure = g_strdup_vprintf (format, args);
  va_end (args);
}

void
spw_gguf_stream_fail_absurd (SpwGgufStream *self)
{
  spw_gguf_stream_fail (self,
                        _ ("it is damaged, since its header has an impossible count or size"));
}

void
spw_gguf_stream_fail_short (SpwGgufStream *self)
{
  spw_gguf_stream_fail (self, _ ("it ends too early, like an unfinished download"));
}

/* Passes over @count values of @size bytes, if the file and the limit on a header hold that many.
 */
void
spw_gguf_stream_skip (SpwGgufStream *self, guint64 count, guint size)
{
  if (count > SPW_GGUF_MAX_HEADER || self->position + (gint64) count * size > SPW_GGUF_MAX_HEADER)
    spw_gguf_stream_fail_absurd (self);
  else if (self->position + (gint64) count * size > self->size)
    spw_gguf_stream_fail_short (self);
  else
    self->position += (gint64) count * size;
}

static void
fill (SpwGgufStream *self, gint64 start)
{
  gssize length = pread (self->fd, self->buffer, sizeof self->buffer, start);

  self->buffer_start = start;
  self->buffer_end = start + MAX (length, 0);
  if (length < 0)
    spw_gguf_stream_fail (self, "%s", g_strerror (errno));
  else if (self->buffer_end < self->position)
    spw_gguf_stream_fail_short (self);
}

/* @length is at most that of the buffer. */
void
spw_gguf_stream_read (SpwGgufStream *self, void *bytes, gsize length)
{
  gint64 start = self->position;

  spw_gguf_stream_skip (self, length, 1);
  if (self->failure == NULL && (start < self->buffer_start || self->position > self->buffer_end))
    fill (self, start);

  if (self->failure == NULL)
    memcpy (bytes, self->buffer + (start - self->buffer_start), length);
  else
    memset (bytes, 0, length);
}

guint64
spw_gguf_stream_read_unsigned (SpwGgufStream *self, guint size)
{
  guint64 value = 0;

  spw_gguf_stream_read (self, &value, size);
  return GUINT64_FROM_LE (value);
}

/* Reads a string, of which @text gets what it has room for. Returns its whole length. */
guint64
spw_gguf_stream_read_text (SpwGgufStream *self, char *text, gsize size)
{
  guint64 length = spw_gguf_stream_read_unsigned (self, 8);
  gsize kept = MIN (length, size - 1);

  spw_gguf_stream_read (self, text, kept);
  text[kept] = '\0';
  spw_gguf_stream_skip (self, length - kept, 1);
  return length;
}
