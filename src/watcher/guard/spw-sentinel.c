/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/guard/spw-sentinel.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "snapshot/spw-remedy.h"

/* How long a stop waits for each of the last reports. The sentinel resumes whether or not. */
#define STOP_PATIENCE_MS 500

struct _SpwSentinel
{
  GSubprocess *process; /* owns the two descriptors */
  int orders_fd;
  int reports_fd;
  guint watch_id;
  SpwSentinelFunc callback;
  gpointer user_data;
};

/* Whether a report, or their end, can be read within @timeout_ms. */
static gboolean
is_readable (SpwSentinel *self, int timeout_ms)
{
  struct pollfd reports = { self->reports_fd, POLLIN };

  return poll (&reports, 1, timeout_ms) > 0;
}

/* Returns FALSE at the end of the reports. */
static gboolean
pass_report (SpwSentinel *self)
{
  SpwSentinelReport report;

  if (read (self->reports_fd, &report, sizeof report) != sizeof report)
    return FALSE;

  self->callback (&report, self->user_data);
  return TRUE;
}

static gboolean
readable_cb (int fd, GIOCondition condition, gpointer user_data)
{
  SpwSentinel *self = user_data;

  /* A sample in the same turn of the main loop may have drained them, and read() would block. */
  if (!is_readable (self, 0) || pass_report (self))
    return G_SOURCE_CONTINUE;

  self->watch_id = 0;
  self->callback (NULL, self->user_data);
  return G_SOURCE_REMOVE;
}

/* Returns the sentinel's command line. It must outlive us for a moment, so nothing ties it to our
 * life but its standard input. */
static GStrv
build_command (void)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autofree char *sibling = spw_program_get_sibling ("spillway-sentinel");
  g_auto (GStrv) located = NULL;
  g_auto (GStrv) command = NULL;

  if (spw_program_is_from_flatpak ())
    {
      located = spw_sandbox_locate ("spillway-sentinel");
      g_strv_builder_addv (words, (const char **) located);
    }
  else
    g_strv_builder_add (words, sibling);

  g_strv_builder_add (words, SPW_ORDERS_VERSION);
  command = g_strv_builder_end (words);
  return spw_sandbox_wrap_lasting ((const char *[]){ NULL }, (const char *const *) command);
}

/* @callback comes in the calling thread's main context. */
SpwSentinel *
spw_sentinel_start (SpwSentinelFunc callback, gpointer user_data, GError **error)
{
  g_auto (GStrv) command = build_command ();
  GSubprocess *process =
      g_subprocess_newv ((const char *const *) command,
                         G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, error);
  SpwSentinel *self;

  if (process == NULL)
    return NULL;

  self = g_new (SpwSentinel, 1);
  *self = (SpwSentinel){
    .process = process,
    .orders_fd =
        g_unix_output_stream_get_fd (G_UNIX_OUTPUT_STREAM (g_subprocess_get_stdin_pipe (process))),
    .reports_fd =
        g_unix_input_stream_get_fd (G_UNIX_INPUT_STREAM (g_subprocess_get_stdout_pipe (process))),
    .callback = callback,
    .user_data = user_data,
  };
  fcntl (self->orders_fd, F_SETFL, O_NONBLOCK);
  self->watch_id = g_unix_fd_add (self->reports_fd, G_IO_IN, readable_cb, self);
  return self;
}

/* Has it resume what it holds, passes its last reports on, and frees @self. */
void
spw_sentinel_stop (SpwSentinel *self)
{
  g_clear_handle_id (&self->watch_id, g_source_remove);
  g_output_stream_close (g_subprocess_get_stdin_pipe (self->process), NULL, NULL);
  while (is_readable (self, STOP_PATIENCE_MS) && pass_report (self))
    continue;

  g_object_unref (self->process);
  g_free (self);
}

/* Passes on the reports that have come, without waiting. */
void
spw_sentinel_drain (SpwSentinel *self)
{
  while (is_readable (self, 0) && pass_report (self))
    continue;
}

/* Never waits. An order to a sentinel that has died is lost, and the callback hears of that death.
 * @processes is of SpwProcessId, and nullable. */
void
spw_sentinel_send (SpwSentinel *self, SpwSentinelOrder order, const GArray *processes)
{
  struct iovec parts[] = { { &order, sizeof order }, { NULL, 0 } };

  G_STATIC_ASSERT (sizeof (SpwProcessId) == sizeof (SpwOrderProcess));
  G_STATIC_ASSERT (sizeof order + SPW_MAX_JOB_PROCESSES * sizeof (SpwOrderProcess) <= PIPE_BUF);

  if (processes != NULL)
    {
      order.n_processes = (gint32) MIN (processes->len, SPW_MAX_JOB_PROCESSES);
      parts[1] = (struct iovec){ processes->data, order.n_processes * sizeof (SpwOrderProcess) };
    }

  if (writev (self->orders_fd, parts, G_N_ELEMENTS (parts)) < 0)
    g_debug ("The sentinel takes no orders: %s", g_strerror (errno));
}
