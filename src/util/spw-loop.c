/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "util/spw-loop.h"

typedef struct
{
  GSourceOnceFunc callback;
  gpointer user_data;
} Once;

/* Takes @source. */
static guint
attach (GSource *source, GSourceFunc callback, gpointer user_data, GDestroyNotify destroy)
{
  g_autoptr (GSource) owned = source;

  g_source_set_callback (owned, callback, user_data, destroy);
  return g_source_attach (owned, g_main_context_get_thread_default ());
}

guint
spw_loop_add_timeout (guint interval_ms, GSourceFunc callback, gpointer user_data)
{
  return attach (g_timeout_source_new (interval_ms), callback, user_data, NULL);
}

static gboolean
once_cb (gpointer user_data)
{
  const Once *once = user_data;

  once->callback (once->user_data);
  return G_SOURCE_REMOVE;
}

guint
spw_loop_add_timeout_once (guint wait_ms, GSourceOnceFunc callback, gpointer user_data)
{
  Once once = { callback, user_data };

  return attach (g_timeout_source_new (wait_ms), once_cb, g_memdup2 (&once, sizeof once), g_free);
}

/* Calls @callback while @fd can be read. */
guint
spw_loop_add_fd (int fd, GUnixFDSourceFunc callback, gpointer user_data)
{
  return attach (g_unix_fd_source_new (fd, G_IO_IN), G_SOURCE_FUNC (callback), user_data, NULL);
}

guint
spw_loop_add_signal (int number, GSourceFunc callback, gpointer user_data)
{
  return attach (g_unix_signal_source_new (number), callback, user_data, NULL);
}

void
spw_loop_remove (guint id)
{
  g_source_destroy (g_main_context_find_source_by_id (g_main_context_get_thread_default (), id));
}
