/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-json-scanner.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"

static void
fail (SpwJsonScanner *self)
{
  if (self->stream->position >= self->stream->size)
    spw_stream_fail_short (self->stream);
  else
    spw_stream_fail (self->stream, _ ("it is damaged, since its JSON is not as expected"));
}

/* Returns 0 after a failure. */
static char
take (SpwJsonScanner *self)
{
  SpwStream *stream = self->stream;
  char c = '\0';

  if (stream->failure == NULL && stream->position < MIN (self->end, stream->buffer_end) &&
      stream->position >= stream->buffer_start)
    c = (char) stream->buffer[stream->position++ - stream->buffer_start];
  else if (stream->position < self->end)
    spw_stream_read (stream, &c, 1);

  if (c == '\0')
    fail (self);
  return c;
}

/* Moves up to the next character that is no space, and returns it. */
static char
peek (SpwJsonScanner *self)
{
  char c = take (self);

  while (g_ascii_isspace (c))
    c = take (self);

  self->stream->position -= c != '\0';
  return c;
}

static gboolean
accept (SpwJsonScanner *self, char c)
{
  return peek (self) == c && take (self) == c;
}

/* Moves into an object or a list. */
void
spw_json_scanner_enter (SpwJsonScanner *self, char bracket)
{
  if (!accept (self, bracket))
    fail (self);
}

static gboolean
has_next (SpwJsonScanner *self, char closing_bracket)
{
  return (accept (self, ',') || !accept (self, closing_bracket)) && self->stream->failure == NULL;
}

/* Moves to the value of the next member, or else out of the object. */
gboolean
spw_json_scanner_next_member (SpwJsonScanner *self, char *name, gsize size)
{
  if (!has_next (self, '}'))
    return FALSE;

  spw_json_scanner_read_text (self, name, size);
  spw_json_scanner_enter (self, ':');
  return self->stream->failure == NULL;
}

/* Moves to the next element, or else out of the list. */
gboolean
spw_json_scanner_next_element (SpwJsonScanner *self)
{
  return has_next (self, ']');
}

/* Reads what follows a backslash into @bytes, and returns their number. Names are all that is read,
 * so a letter that stands for a control character stays a letter. */
static gsize
read_escape (SpwJsonScanner *self, char bytes[6])
{
  char digits[5] = "";

  bytes[0] = take (self);
  if (bytes[0] != 'u')
    return 1;

  for (guint i = 0; i < 4; i++)
    digits[i] = take (self);

  return g_unichar_to_utf8 (MAX (g_ascii_strtoull (digits, NULL, 16), 1), bytes);
}

/* @text gets as much of a string as it has room for. */
void
spw_json_scanner_read_text (SpwJsonScanner *self, char *text, gsize size)
{
  gsize length = 0;
  char bytes[6];

  spw_json_scanner_enter (self, '"');
  while ((bytes[0] = take (self)) != '"' && bytes[0] != '\0')
    {
      gsize n_bytes = bytes[0] == '\\' ? read_escape (self, bytes) : 1;

      for (gsize i = 0; i < n_bytes && length + 1 < size; i++)
        text[length++] = bytes[i];
    }

  text[length] = '\0';
}

/* A whole number of at most SPW_SIZE_MAX. */
gint64
spw_json_scanner_read_count (SpwJsonScanner *self)
{
  gint64 count = 0;

  if (!g_ascii_isdigit (peek (self)))
    fail (self);
  while (count <= SPW_SIZE_MAX && g_ascii_isdigit (peek (self)))
    count = 10 * count + g_ascii_digit_value (take (self));
  if (count > SPW_SIZE_MAX)
    spw_stream_fail_absurd (self->stream);

  return MIN (count, SPW_SIZE_MAX);
}

/* Moves past the value of a member. */
void
spw_json_scanner_skip_value (SpwJsonScanner *self)
{
  gint64 depth = 0;
  char c, nothing[1];

  while ((c = peek (self)) != '\0' && (depth > 0 || (c != ',' && c != '}')))
    {
      depth += (c == '{' || c == '[') - (c == '}' || c == ']');
      if (c == '"')
        spw_json_scanner_read_text (self, nothing, sizeof nothing);
      else
        take (self);
    }
}
