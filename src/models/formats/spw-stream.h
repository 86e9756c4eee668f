/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads a file's header through a buffer, since a mapped file that shrinks raises SIGBUS. Numbers
 * are little-endian. The first failure sticks, and every read after it gives zeros. */

#pragma once

#include <gio/gio.h>

#define SPW_MAX_HEADER (G_GINT64_CONSTANT (256) << 20)

typedef struct _SpwStream SpwStream;
typedef struct _SpwStorage SpwStorage;

/* Where files are: a disk, or a web server. Its functions block, and their failures are the
 * stream's. */
struct _SpwStorage
{
  void (*open) (SpwStream *stream);                                              /* sets the size */
  gsize (*read) (SpwStream *stream, gint64 offset, guint8 *bytes, gsize length); /* as pread() */
  void (*close) (SpwStream *stream);

  /* Where reading is dear, the long lists that earlier files had; else NULL. See spw-gguf-keys.c.
   */
  GHashTable *lists;
};

struct _SpwStream
{
  const SpwStorage *storage;
  gpointer handle; /* the storage's */
  char *path;
  gint64 size;
  gint64 position;
  char *failure;     /* the rest of a sentence about the file; NULL while all is well */
  GIOErrorEnum code; /* G_IO_ERROR_INVALID_DATA if the fault is the file's */

  gint64 buffer_start;
  gint64 buffer_end;
  guint8 buffer[65536];
};

extern const SpwStorage spw_disk;

/* Returns: (transfer full) */
SpwStream *spw_stream_open (const SpwStorage *storage, const char *path);
void spw_stream_free (SpwStream *self);

void spw_stream_fail (SpwStream *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
void spw_stream_fail_with (SpwStream *self, GIOErrorEnum code, const char *reason);
void spw_stream_fail_absurd (SpwStream *self);
void spw_stream_fail_short (SpwStream *self);
gboolean spw_stream_is_missing (const SpwStream *self);
gboolean spw_stream_check (const SpwStream *self, GError **error);
gboolean
spw_refuse_file_with (const char *path, GIOErrorEnum code, const char *reason, GError **error);
gboolean spw_refuse_file (const char *path, const char *reason, GError **error);

void spw_stream_skip (SpwStream *self, guint64 count, guint size);
void spw_stream_read (SpwStream *self, void *bytes, gsize length);
guint64 spw_stream_read_unsigned (SpwStream *self, guint size);
guint64 spw_stream_read_text (SpwStream *self, char *text, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwStream, spw_stream_free)
