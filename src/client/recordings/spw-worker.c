/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/recordings/spw-worker.h"

typedef struct
{
  GObject *owner;
  GAsyncReadyCallback callback;
} Caller;

static void
ready_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Caller *caller = user_data;

  caller->callback (caller->owner, result, NULL);
  g_object_unref (caller->owner);
}

/* Keeps @owner alive, and hands it to @callback as the source. It is not the task's source object,
 * since the worker may be the last to drop the task, and would then finalize it. */
GTask *
spw_worker_task_new (gpointer owner, GCancellable *cancellable, GAsyncReadyCallback callback)
{
  Caller *caller = g_new (Caller, 1);

  *caller = (Caller){ g_object_ref (owner), callback };
  return g_task_new (NULL, cancellable, ready_cb, caller);
}
