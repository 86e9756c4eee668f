/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/platform/spw-output.h"

#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* Several thousand events. */
#define MAX_QUEUED_BYTES ((gsize) 1024 * 1024)

struct _SpwOutput
{
  GOutputStream *stream;
  gboolean may_drop;

  GMutex mutex; /* for all below */
  GCond changed;
  GQueue texts; /* the first is being written */
  gsize n_bytes;
  gboolean has_thread;
  gboolean has_complained;
};

static SpwOutput *standard_error;

/* @fd stays the caller's. If it @may_drop, text that would make the queue too long is dropped. */
SpwOutput *
spw_output_open (int fd, gboolean may_drop)
{
  static GSList *all;
  SpwOutput *self = g_new0 (SpwOutput, 1);

  self->stream = g_unix_output_stream_new (fd, FALSE);
  self->may_drop = may_drop;
  all = g_slist_prepend (all, self);
  return self;
}

SpwOutput *
spw_output_get_stderr (void)
{
  if (g_once_init_enter (&standard_error))
    g_once_init_leave (&standard_error, spw_output_open (STDERR_FILENO, TRUE));

  return standard_error;
}

/* Says once that text is being lost. Call it with the mutex held. */
static void
complain (SpwOutput *self, const char *reason)
{
  if (self->has_complained || self == spw_output_get_stderr ())
    return;

  self->has_complained = TRUE;
  g_printerr ("%s: %s (%s)\n", g_get_prgname (),
              _ ("Some output is being lost. Monitoring goes on."), reason);
}

static gpointer
run (gpointer data)
{
  SpwOutput *self = data;

  g_mutex_lock (&self->mutex);
  for (;;)
    {
      g_autoptr (GError) error = NULL;
      char *text;

      while ((text = g_queue_peek_head (&self->texts)) == NULL)
        g_cond_wait (&self->changed, &self->mutex);

      g_mutex_unlock (&self->mutex);
      g_output_stream_write_all (self->stream, text, strlen (text), NULL, NULL, &error);
      g_mutex_lock (&self->mutex);

      /* A reader that has had enough is no failure. */
      if (error != NULL && error->code != G_IO_ERROR_BROKEN_PIPE)
        complain (self, error->message);

      self->n_bytes -= strlen (text);
      g_free (g_queue_pop_head (&self->texts));
      g_cond_broadcast (&self->changed);
    }

  return NULL;
}

/* Never waits. @text is written whole or not at all. */
void
spw_output_write (SpwOutput *self, const char *text)
{
  g_mutex_lock (&self->mutex);
  if (!self->has_thread)
    g_thread_unref (g_thread_new ("spw-output", run, self));
  self->has_thread = TRUE;

  if (self->may_drop && self->n_bytes > MAX_QUEUED_BYTES)
    complain (self, _ ("nothing reads it"));
  else
    {
      g_queue_push_tail (&self->texts, g_strdup (text));
      self->n_bytes += strlen (text);
      g_cond_broadcast (&self->changed);
    }
  g_mutex_unlock (&self->mutex);
}

/* Waits until all is written, but for at most @patience_us if the output may drop text. */
void
spw_output_flush (SpwOutput *self, gint64 patience_us)
{
  gint64 end_us = g_get_monotonic_time () + patience_us;

  g_mutex_lock (&self->mutex);
  while (!g_queue_is_empty (&self->texts))
    if (!self->may_drop)
      g_cond_wait (&self->changed, &self->mutex);
    else if (!g_cond_wait_until (&self->changed, &self->mutex, end_us))
      break;
  g_mutex_unlock (&self->mutex);
}
