/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-model-file.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "models/formats/spw-shape-builder.h"

#define MAX_PARTS 1024
#define PART_ENDING "-00001-of-00003.gguf"

/* How many parts the name of @path tells of; 0 if it is no part's name. */
static gint64
count_named_parts (const char *path)
{
  const char *ending = path + MAX ((gssize) strlen (path) - (gssize) strlen (PART_ENDING), 0);

  if (!g_str_has_suffix (path, ".gguf") || *ending != '-' ||
      strspn (ending + 1, G_CSET_DIGITS) != 5 || !g_str_has_prefix (ending + 6, "-of-") ||
      strspn (ending + 10, G_CSET_DIGITS) != 5)
    return 0;

  return g_ascii_strtoll (ending + 10, NULL, 10);
}

/* Goes by names alone, since in a cache each part is a link to a blob. @index counts from 0. */
static char *
get_part (const char *path, gint64 index)
{
  gint64 n_parts = count_named_parts (path);

  if (n_parts == 0)
    return g_strdup (path);

  return g_strdup_printf ("%.*s-%05d-of-%05d.gguf", (int) (strlen (path) - strlen (PART_ENDING)),
                          path, (int) index + 1, (int) n_parts);
}

char *
spw_model_file_get_first_part (const char *path)
{
  return get_part (path, 0);
}

/* A digest of the place, size and time of each part. It changes when the model does. */
char *
spw_model_file_get_stamp (const char *path)
{
  g_autoptr (GString) facts = g_string_new (NULL);

  for (gint64 i = 0; i < CLAMP (count_named_parts (path), 1, MAX_PARTS); i++)
    {
      g_autofree char *part = get_part (path, i);
      g_autofree char *real = realpath (part, NULL);
      struct stat status = { 0 };

      stat (part, &status);
      g_string_append_printf (facts, "%s %jd %jd.%ld\n", real != NULL ? real : part,
                              (intmax_t) status.st_size, (intmax_t) status.st_mtim.tv_sec,
                              (long) status.st_mtim.tv_nsec);
    }

  return g_compute_checksum_for_string (G_CHECKSUM_SHA1, facts->str, -1);
}

static gboolean
refuse (GError **error, GIOErrorEnum code, const char *path, const char *reason)
{
  g_autofree char *shown = spw_text_clean (path, SPW_TEXT_MAX);

  /* Translators: a path, and a reason such as “it is not a GGUF file” */
  g_set_error (error, G_IO_ERROR, code, _ ("Cannot read “%s”: %s."), shown, reason);
  return FALSE;
}

/* Returns a descriptor or -1. Merely opening a device or a FIFO can block or have effects. */
static int
open_part (const char *path, gboolean is_sibling, gint64 *size, GError **error)
{
  struct stat status;
  gboolean is_there = stat (path, &status) == 0;
  int fd =
      is_there && S_ISREG (status.st_mode) ? open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;

  if (fd >= 0)
    *size = status.st_size;
  else if (is_there && S_ISDIR (status.st_mode))
    refuse (error, G_IO_ERROR_INVALID_DATA, path, _ ("it is a folder, and not a GGUF file"));
  else if (is_there && !S_ISREG (status.st_mode))
    refuse (error, G_IO_ERROR_INVALID_DATA, path,
            _ ("it is a FIFO, a socket or a device, and not a regular file"));
  else if (errno == ENOENT && is_sibling)
    refuse (error, G_IO_ERROR_INVALID_DATA, path, _ ("this part of a split model is missing"));
  else
    refuse (error, errno == ENOENT || errno == ENOTDIR ? G_IO_ERROR_NOT_FOUND : G_IO_ERROR_FAILED,
            path, g_strerror (errno));

  return fd;
}

typedef struct
{
  SpwShapeBuilder builder;
  gint64 n_parts; /* as the first part says */
  gint64 n_tensors;
} Reading;

static void
add_part (Reading *self, SpwGguf *part, const char *path, gint64 index)
{
  gint64 n_parts = MAX (spw_gguf_get_count (part, "split.count", 1), 1);

  if (index == 0)
    self->n_parts = n_parts;
  self->n_tensors += part->tensors->len;

  if (n_parts > MAX_PARTS || self->n_tensors > SPW_GGUF_MAX_ITEMS)
    spw_gguf_stream_fail_absurd (&part->stream);
  if (n_parts > 1 && count_named_parts (path) == 0)
    spw_gguf_stream_fail (
        &part->stream,
        _ ("it is one part of a split model, and its name no longer leads to the others"));
  if (self->n_parts > 1 &&
      (n_parts != count_named_parts (path) || spw_gguf_get_count (part, "split.no", 0) != index ||
       (index + 1 == n_parts &&
        spw_gguf_get_count (part, "split.tensors.count", self->n_tensors) != self->n_tensors)))
    spw_gguf_stream_fail (&part->stream,
                          _ ("it is not the part of this split model that its name says"));

  if (part->stream.failure == NULL)
    spw_shape_builder_add (&self->builder, part);
  if (index + 1 == self->n_parts && self->n_tensors == 0)
    spw_gguf_stream_fail (&part->stream, _ ("it holds no language model"));
}

static gboolean
read_part (Reading *self, const char *given, gint64 index, GError **error)
{
  g_autofree char *path = get_part (given, index);
  g_autoptr (SpwGguf) part = NULL;
  gint64 size = 0;
  int fd = open_part (path, index > 0 || g_file_test (given, G_FILE_TEST_EXISTS), &size, error);

  if (fd < 0)
    return FALSE;

  part = spw_gguf_read (fd, size);
  add_part (self, part, path, index);
  close (fd);
  return part->stream.failure == NULL ||
         refuse (error, G_IO_ERROR_INVALID_DATA, path, part->stream.failure);
}

/* @path can be any of the parts. Fails with G_IO_ERROR_NOT_FOUND only if that one is missing. */
SpwShape *
spw_model_file_read (const char *path, GError **error)
{
  Reading reading = { .n_parts = 1 };

  for (gint64 i = 0; i < reading.n_parts; i++)
    if (!read_part (&reading, path, i, error))
      {
        spw_shape_builder_clear (&reading.builder);
        return NULL;
      }

  return spw_shape_builder_finish (&reading.builder);
}
