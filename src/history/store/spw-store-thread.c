/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/store/spw-store-thread.h"

#include <glib/gi18n.h>

#include "history/store/spw-store.h"

/* The last samples are worth a moment at exit, but a dead disk must not keep the program alive. */
#define EXIT_PATIENCE_US (2 * G_TIME_SPAN_SECOND)

struct _SpwStoreThread
{
  char *path;
  sqlite3 *db;
  GAsyncQueue *tasks; /* of GTask; the struct itself asks the thread to stop */
  GAsyncQueue *stopped;
};

static void
request_free (gpointer data)
{
  SpwStoreRequest *request = data;

  g_clear_pointer (&request->entries, g_ptr_array_unref);
  g_clear_pointer (&request->range, spw_history_range_unref);
  g_free (request->gpu_at_risk);
  g_free (request->notice);
  g_free (request->frozen_gpu);
  g_free (request);
}

static gboolean
attempt (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  if (self->db == NULL)
    {
      g_autoptr (sqlite3) db = spw_store_open (self->path, error);

      if (db == NULL ||
          !spw_store_close_episodes (db, &request->frozen_gpu, &request->frozen_ms, error))
        return FALSE;
      self->db = g_steal_pointer (&db);
    }

  if (request->kind == SPW_STORE_WRITE)
    return spw_store_write (self->db, request->entries, request->gpu_at_risk, error);
  if (request->kind == SPW_STORE_CLEAR)
    return spw_store_clear (self->db, error);
  if (!spw_store_read (self->db, request->range, error))
    return FALSE;

  for (guint i = 0; i < request->entries->len; i++)
    spw_history_range_add_entry (request->range, request->entries->pdata[i]);
  spw_history_range_finish (request->range);
  return TRUE;
}

static gboolean
do_request (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *aside = NULL;

  if (attempt (self, request, &failure))
    return TRUE;

  if (self->path == NULL || failure->code == G_IO_ERROR_FAILED)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  g_clear_pointer (&self->db, sqlite3_close_v2);
  g_clear_pointer (&request->frozen_gpu, g_free);
  aside = spw_store_set_aside (self->path, error);
  if (aside == NULL)
    return FALSE;

  request->notice = g_strdup_printf (
      /* Translators: a reason and a path */
      _ ("A new history was begun, since the old one cannot be used: %s. It is kept as %s."),
      failure->message, aside);
  return attempt (self, request, error);
}

static void
store_thread_clear (gpointer data)
{
  SpwStoreThread *self = data;

  g_free (self->path);
  g_async_queue_unref (self->tasks);
  g_async_queue_unref (self->stopped);
}

static gpointer
run_thread (gpointer data)
{
  SpwStoreThread *self = data;
  gpointer task;

  while ((task = g_async_queue_pop (self->tasks)) != self)
    {
      GError *error = NULL;

      if (do_request (self, g_task_get_task_data (task), &error))
        g_task_return_boolean (task, TRUE);
      else
        g_task_return_error (task, error);
      g_object_unref (task);
    }

  g_clear_pointer (&self->db, sqlite3_close_v2);
  g_async_queue_push (self->stopped, self);
  g_atomic_rc_box_release_full (self, store_thread_clear);
  return NULL;
}

/* With NULL for @path the store is in memory. */
SpwStoreThread *
spw_store_thread_new (const char *path)
{
  SpwStoreThread *self = g_atomic_rc_box_new0 (SpwStoreThread);

  *self = (SpwStoreThread){ g_strdup (path), NULL, g_async_queue_new (), g_async_queue_new () };
  g_thread_unref (g_thread_new ("spw-history", run_thread, g_atomic_rc_box_acquire (self)));
  return self;
}

/* Waits a moment for the requests that are left. */
void
spw_store_thread_free (SpwStoreThread *self)
{
  g_async_queue_push (self->tasks, self);
  g_async_queue_timeout_pop (self->stopped, EXIT_PATIENCE_US);
  g_atomic_rc_box_release_full (self, store_thread_clear);
}

/* Takes what @request points at. Requests are done in order, and each ends as a boolean GTask whose
 * data is the request. */
void
spw_store_thread_add (SpwStoreThread *self,
                      const SpwStoreRequest *request,
                      GAsyncReadyCallback callback,
                      gpointer user_data)
{
  GTask *task = g_task_new (NULL, NULL, callback, user_data);

  g_task_set_source_tag (task, spw_store_thread_add);
  g_task_set_task_data (task, g_memdup2 (request, sizeof *request), request_free);
  g_async_queue_push (self->tasks, task);
}
