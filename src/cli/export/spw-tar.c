/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/export/spw-tar.h"

#include <gio/gio.h>

#define BLOCK 512

typedef struct
{
  char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8];
  char type;
  char target[100], magic[8], rest[247];
} Header;

G_STATIC_ASSERT (sizeof (Header) == BLOCK);

static void
add_entry (GString *tar,
           char type,
           const char *path,
           const char *target,
           const char *content,
           gsize length)
{
  Header header = { .type = type, .magic = "ustar  " };
  guint sum = 0;

  g_strlcpy (header.name, path, sizeof header.name);
  g_strlcpy (header.target, target, sizeof header.target);
  g_strlcpy (header.mode, type == '0' ? "0000644" : "0000755", sizeof header.mode);
  g_snprintf (header.size, sizeof header.size, "%011o", (guint) length);
  memset (header.checksum, ' ', sizeof header.checksum);
  for (gsize i = 0; i < sizeof header; i++)
    sum += ((const guchar *) &header)[i];
  g_snprintf (header.checksum, sizeof header.checksum - 1, "%06o", sum);

  g_string_append_len (tar, (const char *) &header, sizeof header);
  g_string_append_len (tar, content, (gssize) length);
  while (tar->len % BLOCK != 0)
    g_string_append_c (tar, '\0');
}

/* Paths in sysfs outgrow the header, and then go before it as GNU tar has them. */
static void
add (GString *tar,
     char type,
     const char *path,
     const char *target,
     const char *content,
     gsize length)
{
  if (strlen (target) >= G_SIZEOF_MEMBER (Header, target))
    add_entry (tar, 'K', "././@LongLink", "", target, strlen (target) + 1);
  if (strlen (path) >= G_SIZEOF_MEMBER (Header, name))
    add_entry (tar, 'L', "././@LongLink", "", path, strlen (path) + 1);

  add_entry (tar, type, path, target, content, length);
}

void
spw_tar_add_file (GString *tar, const char *path, const char *content, gsize length)
{
  add (tar, '0', path, "", content, length);
}

void
spw_tar_add_folder (GString *tar, const char *path)
{
  add (tar, '5', path, "", "", 0);
}

void
spw_tar_add_link (GString *tar, const char *path, const char *target)
{
  add (tar, '2', path, target, "", 0);
}

/* Ends the archive, and replaces @file with it, gzipped. */
gboolean
spw_tar_save (GString *tar, const char *file, GError **error)
{
  static const char end[2 * BLOCK];
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = g_converter_output_stream_new (memory, G_CONVERTER (gzip));

  g_string_append_len (tar, end, sizeof end);
  return g_output_stream_write_all (stream, tar->str, tar->len, NULL, NULL, error) &&
         g_output_stream_close (stream, NULL, error) &&
         g_file_set_contents (
             file, g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (memory)),
             (gssize) g_memory_output_stream_get_data_size (G_MEMORY_OUTPUT_STREAM (memory)),
             error);
}
