/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sources/spw-recording.h"

#include <glib/gi18n.h>

#include "snapshot/spw-json.h"
#include "util/spw-line-reader.h"

struct _SpwRecording
{
  GFile *file;
  SpwLineReader *lines; /* NULL until the first read */
  gboolean has_snapshots;
  gint64 n_skipped;
};

/* Reading begins at snapshot @first, or if that is negative so many before the end. */
SpwRecording *
spw_recording_new (GFile *file, gint64 first)
{
  SpwRecording *self = g_atomic_rc_box_new0 (SpwRecording);

  self->file = g_object_ref (file);
  self->n_skipped = first;

  return self;
}

SpwRecording *
spw_recording_ref (SpwRecording *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
recording_clear (gpointer data)
{
  SpwRecording *self = data;

  g_object_unref (self->file);
  g_clear_pointer (&self->lines, spw_line_reader_free);
}

void
spw_recording_unref (SpwRecording *self)
{
  g_atomic_rc_box_release_full (self, recording_clear);
}

/* Passes over up to @limit lines without parsing them, and stops behind the first that plainly is
 * no snapshot. Returns how many came before that. */
static gint64
pass_over (SpwLineReader *lines, gint64 limit, GCancellable *cancellable)
{
  for (gint64 count = 0; count < limit; count++)
    {
      g_autofree char *line = spw_line_reader_next (lines, cancellable, NULL);

      if (line == NULL || line[strspn (line, " \t")] != '{' ||
          !g_str_has_suffix (g_strchomp (line), "}"))
        return count;
    }

  return limit;
}

/* How many snapshots @file has before its end or its first flaw; 0 for a pipe, which can be read
 * only once. It is far quicker than reading them. */
gint64
spw_recording_count (GFile *file, GCancellable *cancellable)
{
  g_autoptr (GFileInputStream) stream =
      g_file_query_file_type (file, G_FILE_QUERY_INFO_NONE, cancellable) == G_FILE_TYPE_REGULAR
          ? g_file_read (file, cancellable, NULL)
          : NULL;
  SpwLineReader *lines = stream != NULL ? spw_line_reader_new (G_INPUT_STREAM (stream)) : NULL;
  gint64 count = lines != NULL ? pass_over (lines, G_MAXINT, cancellable) : 0;

  g_clear_pointer (&lines, spw_line_reader_free);
  return count;
}

static gboolean
ensure_open (SpwRecording *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFileInputStream) stream = NULL;

  if (self->lines != NULL)
    return TRUE;
  if (self->n_skipped < 0)
    self->n_skipped = MAX (spw_recording_count (self->file, cancellable) + self->n_skipped, 0);

  stream = g_file_read (self->file, cancellable, error);
  if (stream == NULL)
    return FALSE;

  self->lines = spw_line_reader_new (G_INPUT_STREAM (stream));
  pass_over (self->lines, self->n_skipped, cancellable);
  return TRUE;
}

/* A machine that froze while recording leaves half a line at the end. */
static gboolean
is_torn_end (SpwRecording *self, const GError *failure, GCancellable *cancellable)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *next = NULL;

  if (!self->has_snapshots || !g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
    return FALSE;

  next = spw_line_reader_next (self->lines, cancellable, &error);

  return next == NULL && error == NULL;
}

/* Returns NULL at the end, or with @error naming the file and the line. */
SpwSnapshot *
spw_recording_next (SpwRecording *self, GCancellable *cancellable, GError **error)
{
  g_autofree char *name = g_file_get_parse_name (self->file);
  g_autoptr (GError) failure = NULL;
  g_autofree char *line = NULL;
  SpwSnapshot *snapshot = NULL;
  guint number;

  if (!ensure_open (self, cancellable, error))
    return NULL;

  line = spw_line_reader_next (self->lines, cancellable, &failure);
  number = spw_line_reader_get_number (self->lines);
  if (line != NULL)
    snapshot = spw_snapshot_from_json (line, strlen (line), &failure);
  self->has_snapshots |= snapshot != NULL;

  if (failure != NULL && !self->has_snapshots && g_str_has_suffix (name, ".tar.gz"))
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
        _ ("“%s” is no recording. If it is a capture, unpack it and give the folder to --sysroot"),
        name);
  else if (failure != NULL && (line == NULL || !is_torn_end (self, failure, cancellable)))
    /* Translators: a file name and a line number, before the reason why it cannot be read */
    g_propagate_prefixed_error (error, g_steal_pointer (&failure), _ ("“%s”, line %u: "), name,
                                number);
  else if (!self->has_snapshots)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 _ ("“%s” holds no snapshot; make a recording with “spillwayctl watch --json”"),
                 name);

  return snapshot;
}
