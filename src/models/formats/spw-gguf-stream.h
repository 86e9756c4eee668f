/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads a header's little-endian values through a buffer, since a mapped file that shrinks raises
 * SIGBUS. The first failure sticks, and every read after it gives zeros. */

#pragma once

#include <glib.h>

#define SPW_GGUF_MAX_HEADER (G_GINT64_CONSTANT (256) << 20)

typedef struct
{
  int fd; /* borrowed */
  gint64 size;
  gint64 position;
  char *failure; /* the rest of a sentence about the file; NULL while all is well */

  gint64 buffer_start;
  gint64 buffer_end;
  guint8 buffer[65536];
} SpwGgufStream;

void spw_gguf_stream_fail (SpwGgufStream *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
void spw_gguf_stream_fail_absurd (SpwGgufStream *self);
void spw_gguf_stream_fail_short (SpwGgufStream *self);

void spw_gguf_stream_skip (SpwGgufStream *self, guint64 count, guint size);
void spw_gguf_stream_read (SpwGgufStream *self, void *bytes, gsize length);
guint64 spw_gguf_stream_read_unsigned (SpwGgufStream *self, guint size);
guint64 spw_gguf_stream_read_text (SpwGgufStream *self, char *text, gsize size);
