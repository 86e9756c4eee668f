/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/store/spw-store-thread.h"

#include <glib/gi18n.h>

#include "base/platform/spw-lock.h"
#include "history/store/spw-store-lock.h"
#include "history/store/spw-store.h"

/* The last samples are worth a moment at exit, but a dead disk must not keep the program alive. */
#define EXIT_PATIENCE_US (2 * G_TIME_SPAN_SECOND)

struct _SpwStoreThread
{
  char *path;
  gboolean continues;        /* the episodes that are open go on, since no time went unwatched */
  gboolean was_left_cleanly; /* by the writer before us */
  int lock_fd;               /* -1 until the first write */
  sqlite3 *db;               /* likewise NULL */
  GAsyncQueue *tasks;        /* of GTask; the struct itself asks the thread to stop */
  GAsyncQueue *stopped;
  gboolean has_started; /* the thread does with the first request */
};

static void
request_free (gpointer data)
{
  SpwStoreRequest *request = data;

  g_clear_pointer (&request->entries, g_ptr_array_unref);
  g_clear_pointer (&request->range, spw_history_range_unref);
  g_free (request->gpu_at_risk);
  g_strfreev (request->gone_gpus);
  g_free (request->notice);
  g_free (request->freeze.gpu_id);
  g_free (request);
}

static void
let_go (SpwStoreThread *self)
{
  g_clear_pointer (&self->db, sqlite3_close_v2);
  if (self->lock_fd >= 0)
    spw_store_lock_release (self->lock_fd);
  self->lock_fd = -1;
}

static gboolean
take_lock (SpwStoreThread *self, GError **error)
{
  if (self->path == NULL || (self->lock_fd >= 0 && !spw_lock_is_deleted (self->lock_fd)))
    return TRUE;

  let_go (self);
  self->continues |= spw_store_is_kept (self->path);
  self->was_left_cleanly = spw_store_was_left_cleanly (self->path);
  self->lock_fd = spw_store_lock_take (self->path, error);
  return self->lock_fd >= 0;
}

/* Opens the store as its writer. */
static gboolean
open_to_write (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  g_autoptr (sqlite3) db = NULL;

  if (!take_lock (self, error) || (db = spw_store_open (self->path, error)) == NULL)
    return FALSE;
  if (!self->continues &&
      !spw_store_close_episodes (db, self->was_left_cleanly, &request->freeze, error))
    return FALSE;

  self->continues = FALSE;
  self->db = g_steal_pointer (&db);
  return TRUE;
}

/* Whether another watcher has become the writer while we were stopped. */
static gboolean
is_replaced (SpwStoreThread *self)
{
  return self->lock_fd >= 0 && spw_lock_is_deleted (self->lock_fd);
}

static gboolean
read_range (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  g_autoptr (sqlite3) borrowed = NULL;

  if (self->db == NULL && (borrowed = spw_store_open_to_read (self->path, error)) == NULL)
    return FALSE;
  if (!spw_store_read (self->db != NULL ? self->db : borrowed, request->range, error))
    return FALSE;
  if (self->db == NULL && !spw_store_is_kept (self->path))
    spw_history_range_close_episodes (request->range, spw_store_was_left_cleanly (self->path));

  for (guint i = 0; i < request->entries->len; i++)
    spw_history_range_add_entry (request->range, request->entries->pdata[i]);
  spw_history_range_finish (request->range);
  return TRUE;
}

/* It also works while the history is off. */
static gboolean
clear (SpwStoreThread *self, GError **error)
{
  g_autoptr (sqlite3) borrowed = NULL;

  if (self->db == NULL && (borrowed = spw_store_open (self->path, error)) == NULL)
    return FALSE;

  return spw_store_clear (self->db != NULL ? self->db : borrowed, error) &&
         (self->path == NULL || spw_store_delete_asides (self->path, error));
}

static gboolean
write_entries (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  if (is_replaced (self))
    return spw_store_write_late (self->db, request->entries, error);
  if (!spw_store_write (self->db, request->entries, request->gpu_at_risk, error))
    return FALSE;

  for (guint i = 0; request->gone_gpus != NULL && request->gone_gpus[i] != NULL; i++)
    spw_store_end_episode (self->db, request->gone_gpus[i], NULL);

  return TRUE;
}

static gboolean
attempt (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  gboolean needs_writer = request->kind == SPW_STORE_WRITE || self->path == NULL;

  if (self->db == NULL && needs_writer && !open_to_write (self, request, error))
    return FALSE;

  if (request->kind == SPW_STORE_READ)
    return read_range (self, request, error);
  if (request->kind == SPW_STORE_CLEAR)
    return clear (self, error);

  return write_entries (self, request, error);
}

/* Only the writer may move the file, and only for a fault of the file's own. */
static gboolean
may_set_aside (SpwStoreThread *self, const SpwStoreRequest *request, const GError *failure)
{
  gboolean is_writer = self->db != NULL || request->kind != SPW_STORE_READ;

  return self->path != NULL && is_writer && failure->code != G_IO_ERROR_FAILED &&
         failure->code != G_IO_ERROR_BUSY;
}

/* Takes the store from whoever keeps it locked. Only its writer may. */
static gboolean
break_lock (SpwStoreThread *self)
{
  if (self->lock_fd < 0 || is_replaced (self))
    return FALSE;

  self->continues |= self->db != NULL;
  g_clear_pointer (&self->db, sqlite3_close_v2);
  return spw_store_replace_with_copy (self->path);
}

static gboolean
serve (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *aside = NULL;

  if (self->path != NULL && self->db != NULL && spw_store_has_gone (self->db))
    {
      /* The writer that replaced us has broken our lock. */
      if (is_replaced (self) && spw_store_is_kept (self->path) && request->kind == SPW_STORE_WRITE)
        return TRUE;

      g_clear_pointer (&self->db, sqlite3_close_v2);
      /* Translators: %s is a path */
      request->notice =
          g_strdup_printf (_ ("A new history was begun, since %s was deleted."), self->path);
    }

  /* The one that replaced us has gone again, or somebody has deleted the lock file. */
  if (is_replaced (self) && !request->lets_go && !spw_store_is_kept (self->path))
    {
      let_go (self);
      self->continues = TRUE;
    }

  if (attempt (self, request, &failure))
    return TRUE;
  if (failure->code == G_IO_ERROR_BUSY && break_lock (self))
    return attempt (self, request, error);

  if (!may_set_aside (self, request, failure))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  g_clear_pointer (&self->db, sqlite3_close_v2);
  g_clear_pointer (&request->freeze.gpu_id, g_free);
  aside = spw_store_set_aside (self->path, error);
  if (aside == NULL)
    return FALSE;

  g_free (request->notice);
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
      SpwStoreRequest *request = g_task_get_task_data (task);
      GError *error = NULL;
      gboolean is_done = serve (self, request, &error);

      if (request->lets_go && self->path != NULL)
        let_go (self);

      if (is_done)
        g_task_return_boolean (task, TRUE);
      else
        g_task_return_error (task, error);
      g_object_unref (task);
    }

  let_go (self);
  g_async_queue_push (self->stopped, self);
  g_atomic_rc_box_release_full (self, store_thread_clear);
  return NULL;
}

/* With NULL for @path the store is in memory. */
SpwStoreThread *
spw_store_thread_new (const char *path, gboolean continues)
{
  SpwStoreThread *self = g_atomic_rc_box_new0 (SpwStoreThread);

  *self = (SpwStoreThread){ .path = g_strdup (path),
                            .continues = continues,
                            .lock_fd = -1,
                            .tasks = g_async_queue_new (),
                            .stopped = g_async_queue_new () };
  return self;
}

/* Waits a moment for the requests that are left. */
void
spw_store_thread_free (SpwStoreThread *self)
{
  if (self->has_started)
    {
      g_async_queue_push (self->tasks, self);
      g_async_queue_timeout_pop (self->stopped, EXIT_PATIENCE_US);
    }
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
  if (!self->has_started)
    g_thread_unref (g_thread_new ("spw-history", run_thread, g_atomic_rc_box_acquire (self)));
  self->has_started = TRUE;
}
