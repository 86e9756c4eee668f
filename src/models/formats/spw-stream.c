/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-stream.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spw-text.h"

/* Merely opening a device or a FIFO can block or have effects. */
static void
disk_open (SpwStream *stream)
{
  struct stat status;
  gboolean is_there = stat (stream->path, &status) == 0;
  int fd = is_there && S_ISREG (status.st_mode)
               ? open (stream->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
               : -1;

  stream->handle = GINT_TO_POINTER (fd);
  if (fd >= 0)
    stream->size = status.st_size;
  else if (is_there && S_ISDIR (status.st_mode))
    spw_stream_fail_with (stream, G_IO_ERROR_IS_DIRECTORY, _ ("it is a folder, and not a file"));
  else if (is_there && !S_ISREG (status.st_mode))
    spw_stream_fail (stream, _ ("it is a FIFO, a socket or a device, and not a regular file"));
  else
    spw_stream_fail_with (
        stream, errno == ENOENT || errno == ENOTDIR ? G_IO_ERROR_NOT_FOUND : G_IO_ERROR_FAILED,
        g_strerror (errno));
}

static gsize
disk_read (SpwStream *stream, gint64 offset, guint8 *bytes, gsize length)
{
  gssize n_read = pread (GPOINTER_TO_INT (stream->handle), bytes, length, offset);

  if (n_read < 0)
    spw_stream_fail_with (stream, G_IO_ERROR_FAILED, g_strerror (errno));

  return MAX (n_read, 0);
}

static void
disk_close (SpwStream *stream)
{
  if (GPOINTER_TO_INT (stream->handle) >= 0)
    close (GPOINTER_TO_INT (stream->handle));
}

const SpwStorage spw_disk = { .open = disk_open, .read = disk_read, .close = disk_close };

/* A file that cannot be opened gives a stream that has failed. */
SpwStream *
spw_stream_open (const SpwStorage *storage, const char *path)
{
  SpwStream *self = g_new0 (SpwStream, 1);

  self->storage = storage;
  self->path = g_strdup (path);
  storage->open (self);
  return self;
}

void
spw_stream_free (SpwStream *self)
{
  self->storage->close (self);
  g_free (self->path);
  g_free (self->failure);
  g_free (self);
}

void
spw_stream_fail_with (SpwStream *self, GIOErrorEnum code, const char *reason)
{
  if (self->failure != NULL)
    return;

  self->code = code;
  self->failure = spw_text_clean (reason, SPW_TEXT_MAX);
}

gboolean
spw_stream_is_missing (const SpwStream *self)
{
  return self->failure != NULL && self->code == G_IO_ERROR_NOT_FOUND;
}

/* Sets @error to a sentence about @path. Returns FALSE. */
gboolean
spw_refuse_file_with (const char *path, GIOErrorEnum code, const char *reason, GError **error)
{
  g_autofree char *shown = spw_text_clean (path, SPW_TEXT_MAX);

  /* Translators: a path, and a reason such as “it is not a GGUF file” */
  g_set_error (error, G_IO_ERROR, code, _ ("Cannot read “%s”: %s."), shown, reason);
  return FALSE;
}

/* The same, where the fault is the file's. */
gboolean
spw_refuse_file (const char *path, const char *reason, GError **error)
{
  return spw_refuse_file_with (path, G_IO_ERROR_INVALID_DATA, reason, error);
}

/* Returns FALSE and sets @error if the stream has failed. */
gboolean
spw_stream_check (const SpwStream *self, GError **error)
{
  return self->failure == NULL ||
         spw_refuse_file_with (self->path, self->code, self->failure, error);
}

void
spw_stream_fail (SpwStream *self, const char *format, ...)
{
  g_autofree char *reason = NULL;
  va_list args;

  if (self->failure != NULL)
    return;

  va_start (args, format);
  reason = g_strdup_vprintf (format, args);
  va_end (args);

  spw_stream_fail_with (self, G_IO_ERROR_INVALID_DATA, reason);
}

void
spw_stream_fail_absurd (SpwStream *self)
{
  spw_stream_fail (self, _ ("it is damaged, since its header has an impossible count or size"));
}

void
spw_stream_fail_short (SpwStream *self)
{
  spw_stream_fail (self, _ ("it ends too early, like an unfinished download"));
}

/* Passes over @count values of @size bytes, if the file and the limit on a header hold that many.
 */
void
spw_stream_skip (SpwStream *self, guint64 count, guint size)
{
  if (count > SPW_MAX_HEADER || self->position + (gint64) count * size > SPW_MAX_HEADER)
    spw_stream_fail_absurd (self);
  else if (self->position + (gint64) count * size > self->size)
    spw_stream_fail_short (self);
  else
    self->position += (gint64) count * size;
}

/* Makes the buffer reach from @start to the position, or further. */
static void
fill (SpwStream *self, gint64 start)
{
  self->buffer_start = self->buffer_end = start;
  while (self->buffer_end < self->position && self->failure == NULL)
    {
      gsize used = self->buffer_end - start;
      gsize length = self->storage->read (self, self->buffer_end, self->buffer + used,
                                          sizeof self->buffer - used);

      self->buffer_end += (gint64) length;
      if (length == 0)
        spw_stream_fail_short (self);
    }
}

/* @length is at most that of the buffer. */
void
spw_stream_read (SpwStream *self, void *bytes, gsize length)
{
  gint64 start = self->position;

  spw_stream_skip (self, length, 1);
  if (self->failure == NULL && length > 0 &&
      (start < self->buffer_start || self->position > self->buffer_end))
    fill (self, start);

  if (self->failure == NULL && length > 0)
    memcpy (bytes, self->buffer + (start - self->buffer_start), length);
  else
    memset (bytes, 0, length);
}

guint64
spw_stream_read_unsigned (SpwStream *self, guint size)
{
  guint64 value = 0;

  spw_stream_read (self, &value, size);
  return GUINT64_FROM_LE (value);
}

/* Reads a string, of which @text gets what it has room for. Returns its whole length. */
guint64
spw_stream_read_text (SpwStream *self, char *text, gsize size)
{
  guint64 length = spw_stream_read_unsigned (self, 8);
  gsize kept = MIN (length, size - 1);

  spw_stream_read (self, text, kept);
  text[kept] = '\0';
  spw_stream_skip (self, length - kept, 1);
  return length;
}
