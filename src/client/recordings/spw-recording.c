/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/recordings/spw-recording.h"

#include <glib/gi18n.h>

#include "client/recordings/spw-line-reader.h"
#include "snapshot/spw-json.h"

/* How every snapshot begins. Inside a JSON string the quotes would be escaped. */
#define SNAPSHOT_START "{\"format\":"

/* So much in a row that is no snapshot ends the reading, which a device would never do. */
#define MAX_JUNK_LINES 10000
#define MAX_JUNK_BYTES (4u << 20)

#define MAX_WARNINGS 10

/* What has been skipped since the last snapshot. */
typedef struct
{
  guint n_lines;
  gsize n_bytes;
  guint first_line;
  GError *reason; /* the first line's */
} Junk;

struct _SpwRecording
{
  GFile *file;
  char *name;
  SpwLineReader *lines; /* NULL until the first read */
  gboolean has_snapshots;
  gint64 n_skipped;

  char *line;
  const char *rest; /* of that line, if more snapshots may begin in it; else NULL */
  Junk junk;
  GQueue warnings;
  guint n_warnings;
};

/* Reading begins at snapshot @first, or if that is negative so many before the end. */
SpwRecording *
spw_recording_new (GFile *file, gint64 first)
{
  SpwRecording *self = g_atomic_rc_box_new0 (SpwRecording);

  self->file = g_object_ref (file);
  self->name = g_file_get_parse_name (file);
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
  g_free (self->name);
  g_clear_pointer (&self->lines, spw_line_reader_free);
  g_free (self->line);
  g_clear_error (&self->junk.reason);
  g_queue_clear_full (&self->warnings, g_free);
}

void
spw_recording_unref (SpwRecording *self)
{
  g_atomic_rc_box_release_full (self, recording_clear);
}

/* A capture has a snapshot among its files, and still is no recording. */
static gboolean
may_be_capture (const SpwRecording *self)
{
  return !self->has_snapshots && g_str_has_suffix (self->name, ".tar.gz");
}

/* Takes @reason. Returns FALSE if there has been too much to go on. */
static gboolean
skip (SpwRecording *self, gsize length, GError *reason)
{
  Junk *junk = &self->junk;
  gboolean is_bearable = junk->n_lines < MAX_JUNK_LINES && junk->n_bytes <= MAX_JUNK_BYTES;

  if (junk->reason == NULL)
    {
      junk->first_line = spw_line_reader_get_number (self->lines);
      junk->reason = g_steal_pointer (&reason);
    }
  g_clear_error (&reason);

  junk->n_lines++;
  junk->n_bytes += length;
  return is_bearable && !may_be_capture (self);
}

static char *
describe_junk (const SpwRecording *self)
{
  const Junk *junk = &self->junk;

  if (self->n_warnings == MAX_WARNINGS)
    /* Translators: %s is a file name */
    return g_strdup_printf (_ ("More lines of “%s” are skipped, without a warning for each"),
                            self->name);
  if (junk->n_lines == 1)
    /* Translators: a file name, a line number, and the reason why that line cannot be read */
    return g_strdup_printf (_ ("“%s”, line %u is skipped: %s"), self->name, junk->first_line,
                            junk->reason->message);

  return g_strdup_printf (
      /* Translators: a file name, a line number, and the reason why that line cannot be read */
      _ ("“%s”, line %u and what follows up to the next snapshot is skipped: %s"), self->name,
      junk->first_line, junk->reason->message);
}

/* It waits for a snapshot or the end, so that a file that is refused gets no warnings too. */
static void
warn_of_junk (SpwRecording *self)
{
  if (spw_line_reader_take_damage (self->lines) && self->n_warnings++ < MAX_WARNINGS)
    g_queue_push_tail (
        &self->warnings,
        g_strdup_printf (
            /* Translators: a file name, and the number of a line */
            _ ("“%s” is damaged near line %u. A part is skipped, and the figures just before it may be wrong"),
            self->name, spw_line_reader_get_number (self->lines)));
  if (self->junk.reason != NULL && self->n_warnings <= MAX_WARNINGS)
    {
      g_queue_push_tail (&self->warnings, describe_junk (self));
      self->n_warnings++;
    }

  g_clear_error (&self->junk.reason);
  self->junk = (Junk){ 0 };
}

static GError *
create_plain_reason (void)
{
  return g_error_new_literal (G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("This is no whole snapshot"));
}

/* Passes over up to @limit lines that look like snapshots, without parsing them, and returns how
 * many there were. */
static gint64
pass_over (SpwRecording *self, gint64 limit, GCancellable *cancellable)
{
  gint64 count = 0;

  while (count < limit)
    {
      g_autofree char *line = spw_line_reader_next (self->lines, cancellable, NULL);
      const char *start = line != NULL ? strstr (line, "\"format\"") : NULL;

      if (line == NULL)
        break;

      if (start != NULL && g_str_has_suffix (g_strchomp (line), "}"))
        {
          if (line[strspn (line, " \t")] != '{' || strstr (start, SNAPSHOT_START) != NULL)
            skip (self, 0, create_plain_reason ());
          warn_of_junk (self);
          count++;
        }
      else if (!skip (self, strlen (line), create_plain_reason ()))
        break;
    }

  return count;
}

static gboolean
open_lines (SpwRecording *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFileInputStream) stream = g_file_read (self->file, cancellable, error);

  if (stream != NULL)
    self->lines = spw_line_reader_new (G_INPUT_STREAM (stream));

  return stream != NULL;
}

/* How many snapshots @file has before its end or what stops the reading; 0 for a pipe, which can be
 * read only once. It is far quicker than reading them. */
gint64
spw_recording_count (GFile *file, GCancellable *cancellable)
{
  SpwRecording *self = spw_recording_new (file, 0);
  gint64 count = 0;

  if (g_file_query_file_type (file, G_FILE_QUERY_INFO_NONE, cancellable) == G_FILE_TYPE_REGULAR &&
      open_lines (self, cancellable, NULL))
    count = pass_over (self, G_MAXINT, cancellable);

  spw_recording_unref (self);
  return count;
}

static gboolean
ensure_open (SpwRecording *self, GCancellable *cancellable, GError **error)
{
  if (self->lines != NULL)
    return TRUE;
  if (self->n_skipped < 0)
    self->n_skipped = MAX (spw_recording_count (self->file, cancellable) + self->n_skipped, 0);
  if (!open_lines (self, cancellable, error))
    return FALSE;

  pass_over (self, self->n_skipped, cancellable);
  return TRUE;
}

/* A machine that froze while recording leaves half a line, and the next recording goes on right
 * behind it. So a line that is no snapshot is read in parts, each from where one begins. */
static SpwSnapshot *
parse_part (SpwRecording *self, gsize *length, GError **error)
{
  const char *part = self->rest;
  const char *next = strstr (part + 1, SNAPSHOT_START);
  SpwSnapshot *whole = NULL;

  if (next != NULL && part == self->line)
    whole = spw_snapshot_from_json (part, strlen (part), NULL);

  self->rest = whole == NULL ? next : NULL;
  *length = self->rest != NULL ? (gsize) (next - part) : strlen (part);

  return whole != NULL ? whole : spw_snapshot_from_json (part, *length, error);
}

/* Returns NULL at the end, or with @error and the @number of the line that it is about. A newer
 * format, or a line that is too much to hold, is no accident that could be skipped. */
static SpwSnapshot *
find_snapshot (SpwRecording *self, guint *number, GCancellable *cancellable, GError **error)
{
  for (;;)
    {
      GError *reason = NULL;
      SpwSnapshot *snapshot;
      gsize length;

      if (self->rest == NULL)
        {
          g_free (self->line);
          self->rest = self->line = spw_line_reader_next (self->lines, cancellable, error);
        }
      *number = spw_line_reader_get_number (self->lines);
      if (self->rest == NULL)
        return NULL;

      snapshot = parse_part (self, &length, &reason);
      if (snapshot != NULL)
        return snapshot;

      if (reason->code == G_IO_ERROR_NOT_SUPPORTED || reason->code == G_IO_ERROR_MESSAGE_TOO_LARGE)
        g_propagate_error (error, reason);
      else if (skip (self, length, reason))
        continue;
      else
        {
          *number = self->junk.first_line;
          g_propagate_error (error, g_steal_pointer (&self->junk.reason));
        }

      return NULL;
    }
}

/* Returns NULL at the end, or with @error naming the file and the line. */
SpwSnapshot *
spw_recording_next (SpwRecording *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  SpwSnapshot *snapshot;
  guint number;

  if (!ensure_open (self, cancellable, error))
    return NULL;

  snapshot = find_snapshot (self, &number, cancellable, &failure);
  self->has_snapshots |= snapshot != NULL;
  if (failure == NULL && !self->has_snapshots)
    {
      number = self->junk.first_line;
      failure = g_steal_pointer (&self->junk.reason);
    }

  if (failure != NULL && may_be_capture (self))
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
        _ ("“%s” is no recording. If it is a capture, unpack it and give the folder to --sysroot"),
        self->name);
  else if (failure != NULL)
    /* Translators: a file name and a line number, before the reason why it cannot be read */
    g_propagate_prefixed_error (error, g_steal_pointer (&failure), _ ("“%s”, line %u: "),
                                self->name, number);
  else if (!self->has_snapshots)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 _ ("“%s” holds no snapshot; make a recording with “spillwayctl watch --json”"),
                 self->name);
  else
    warn_of_junk (self);

  return snapshot;
}

/* The oldest sentence about skipped lines that has not been taken; NULL if there is none. */
char *
spw_recording_take_warning (SpwRecording *self)
{
  return g_queue_pop_head (&self->warnings);
}
