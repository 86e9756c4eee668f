/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/protocol/spw-channel.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define CHUNK_BYTES 65536

struct _SpwChannel
{
  GObject parent_instance;

  int in_fd; /* -1 once it is closed */
  int out_fd;
  guint in_id;
  guint out_id;
  gsize max_line_bytes;
  GString *input;  /* the beginning of a line */
  GString *output; /* what the other end has not taken yet */
};

static guint line_signal;
static guint closed_signal;

G_DEFINE_FINAL_TYPE (SpwChannel, spw_channel, G_TYPE_OBJECT)

/* No signal is emitted afterwards. */
void
spw_channel_close (SpwChannel *self)
{
  g_return_if_fail (SPW_IS_CHANNEL (self));

  if (self->in_fd < 0)
    return;

  g_clear_handle_id (&self->in_id, g_source_remove);
  g_clear_handle_id (&self->out_id, g_source_remove);
  close (self->in_fd);
  close (self->out_fd);
  self->in_fd = self->out_fd = -1;
}

static void
end (SpwChannel *self, const GError *error)
{
  spw_channel_close (self);
  g_signal_emit (self, closed_signal, 0, error);
}

/* Emits the whole lines. The input before @offset is known to have no newline. */
static void
emit_lines (SpwChannel *self, gsize offset)
{
  GString *input = self->input;
  gsize start = 0;
  char *newline;

  while (self->in_fd >= 0 &&
         (newline = memchr (input->str + offset, '\n', input->len - offset)) != NULL)
    {
      *newline = '\0';
      g_signal_emit (self, line_signal, 0, input->str + start);
      start = offset = newline + 1 - input->str;
    }

  g_string_erase (input, 0, (gssize) start);
}

/* Reads only once, so that a sender who never pauses does not keep the loop to itself. */
static gboolean
readable_cb (int fd, GIOCondition condition, gpointer user_data)
{
  g_autoptr (SpwChannel) self = g_object_ref (user_data);
  g_autoptr (GError) error = NULL;
  char chunk[CHUNK_BYTES];
  gssize length = read (fd, chunk, sizeof chunk);

  if (length < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;

  if (length > 0)
    emit_lines (self, g_string_append_len (self->input, chunk, length)->len - length);
  if (self->input->len > self->max_line_bytes)
    error =
        g_error_new_literal (G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, _ ("A line is too long"));
  if (self->in_fd >= 0 && (length <= 0 || error != NULL))
    end (self, error);

  return G_SOURCE_CONTINUE;
}

/* Output that cannot be delivered is dropped. The reading side then finds the end. */
static void
flush (SpwChannel *self)
{
  gssize length = TEMP_FAILURE_RETRY (write (self->out_fd, self->output->str, self->output->len));

  if (length >= 0)
    g_string_erase (self->output, 0, length);
  else if (errno != EAGAIN)
    g_string_truncate (self->output, 0);
}

static gboolean
writable_cb (int fd, GIOCondition condition, gpointer user_data)
{
  SpwChannel *self = user_data;

  flush (self);
  if (self->output->len == 0)
    g_clear_handle_id (&self->out_id, g_source_remove);

  return G_SOURCE_CONTINUE;
}

/* Takes @message, a JSON object that lacks its closing brace, and sends it as a line. */
void
spw_channel_send (SpwChannel *self, GString *message)
{
  g_autoptr (GString) line = g_string_append (message, "}\n");

  g_return_if_fail (SPW_IS_CHANNEL (self));

  if (self->out_fd < 0)
    return;

  g_string_append_len (self->output, line->str, (gssize) line->len);
  flush (self);
  if (self->output->len > 0 && self->out_id == 0)
    self->out_id = g_unix_fd_add (self->out_fd, G_IO_OUT, writable_cb, self);
}

/* How many bytes wait for the other end to read. */
gsize
spw_channel_get_backlog (SpwChannel *self)
{
  return self->output->len;
}

static void
spw_channel_finalize (GObject *object)
{
  SpwChannel *self = SPW_CHANNEL (object);

  spw_channel_close (self);
  g_string_free (self->input, TRUE);
  g_string_free (self->output, TRUE);

  G_OBJECT_CLASS (spw_channel_parent_class)->finalize (object);
}

static void
spw_channel_class_init (SpwChannelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_channel_finalize;

  line_signal = g_signal_new ("line", SPW_TYPE_CHANNEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_STRING | G_SIGNAL_TYPE_STATIC_SCOPE);
  closed_signal = g_signal_new ("closed", SPW_TYPE_CHANNEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
spw_channel_init (SpwChannel *self)
{
  self->input = g_string_new (NULL);
  self->output = g_string_new (NULL);
}

/* It works on copies of the descriptors, which may be the same one. */
SpwChannel *
spw_channel_new (int in_fd, int out_fd, gsize max_line_bytes)
{
  SpwChannel *self = g_object_new (SPW_TYPE_CHANNEL, NULL);

  self->max_line_bytes = max_line_bytes;
  self->in_fd = fcntl (in_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  self->out_fd = fcntl (out_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (self->in_fd >= 0)
    self->in_id = g_unix_fd_add (self->in_fd, G_IO_IN, readable_cb, self);

  return self;
}
