/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/platform/spw-loop.h"

#include <signal.h>

typedef struct
{
  GSourceOnceFunc callback;
  gpointer user_data;
} Once;

typedef struct
{
  Once once;
  GAsyncQueue *done;
} Call;

/* Takes @source. */
static guint
attach (GSource *source, GSourceFunc callback, gpointer user_data, GDestroyNotify destroy)
{
  g_autoptr (GSource) owned = source;

  g_source_set_callback (owned, callback, user_data, destroy);
  return g_source_attach (owned, g_main_context_get_thread_default ());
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

/* Calls @callback on SIGTERM, SIGINT and SIGHUP from now on. A hangup that nohup has set to be
 * ignored stays so. */
void
spw_loop_add_stop_signals (GSourceFunc callback, gpointer user_data)
{
  struct sigaction hangup;

  attach (g_unix_signal_source_new (SIGTERM), callback, user_data, NULL);
  attach (g_unix_signal_source_new (SIGINT), callback, user_data, NULL);
  if (sigaction (SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    attach (g_unix_signal_source_new (SIGHUP), callback, user_data, NULL);
}

void
spw_loop_remove (guint id)
{
  g_source_destroy (g_main_context_find_source_by_id (g_main_context_get_thread_default (), id));
}

static gboolean
call_cb (gpointer user_data)
{
  Call *call = user_data;
  g_autoptr (GAsyncQueue) done = g_async_queue_ref (call->done);

  once_cb (&call->once);
  g_async_queue_push (done, call);
  return G_SOURCE_REMOVE;
}

/* Calls @function on the thread that runs @context, and waits for it. With NULL for @context, or on
 * that very thread, it is a plain call. */
void
spw_loop_call (GMainContext *context, GSourceOnceFunc function, gpointer user_data)
{
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();
  Call call = { { function, user_data }, done };

  if (context != NULL)
    g_main_context_invoke (context, call_cb, &call);
  else
    call_cb (&call);

  g_async_queue_pop (done);
}

void
spw_loop_keep_result (GObject *source, GAsyncResult *result, gpointer place)
{
  *(GAsyncResult **) place = g_object_ref (result);
}

/* Returns what is then at @place, which the caller must release. */
GAsyncResult *
spw_loop_wait_for_result (GAsyncResult **place)
{
  while (*place == NULL)
    g_main_context_iteration (g_main_context_get_thread_default (), TRUE);

  return *place;
}
