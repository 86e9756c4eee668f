/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sources/spw-recording.h"

#include <glib/gi18n.h>

#include "core/spw-json.h"
#include "sources/spw-line-reader.h"

struct _SpwRecording
{
  GFile *file;
  SpwLineReader *lines; /* NULL until the first read */
  gboolean has_snapshots;
};

SpwRecording *
spw_recording_new (GFile *file)
{
  SpwRecording *self = g_atomic_rc_box_new0 (SpwRecording);

  self->file = g_object_ref (file);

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

static gboolean
ensure_open (SpwRecording *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFileInputStream) stream = NULL;

  if (self->lines != NULL)
    return TRUE;

  stream = g_file_read (self->file, cancellable, error);
  if (stream != NULL)
    self->lines = spw_line_reader_new (G_INPUT_STREAM (stream));

  return stream != NULL;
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

  if (failure != NULL && (line == NULL || !is_torn_end (self, failure, cancellable)))
    /* Translators: a file name and a line number, before the reason why it cannot be read */
    g_propagate_prefixed_error (error, g_steal_pointer (&failure), _ ("“%s”, line %u: "), name,
                                number);
  else if (!self->has_snapshots)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 _ ("“%s” holds no snapshot; make a recording with “spillwayctl watch --json”"),
                 name);

  return snapshot;
}
