/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/store/spw-store-thread.h"

#include <glib/gi18n.h>

#include "history/store/spw-store-lock.h"
#include "history/store/spw-store.h"

/* The last samples are worth a moment at exit, but a dead disk must not keep the program alive. */
#define EXIT_PATIENCE_US (2 * G_TIME_SPAN_SECOND)

#define MAX_LOOKS_FOR_FREEZE 3
#define RECENT_MS (5 * SPW_MINUTE_MS)

struct _SpwStoreThread
{
  char *path;
  SpwStoreLock lock;
  sqlite3 *db;        /* NULL unless we are the writer */
  GAsyncQueue *tasks; /* of GTask; the struct itself asks the thread to stop */
  GAsyncQueue *stopped;
  gboolean has_started; /* the thread does with the first request */
  guint n_looks;        /* for a freeze that another writer has found */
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
  if (self->db != NULL)
    spw_store_lock_set_left_cleanly (&self->lock, TRUE);
  g_clear_pointer (&self->db, sqlite3_close_v2);
  spw_store_lock_release (&self->lock);
}

/* @entries is nullable, and @time_ms may be unknown. */
static void
drop_until (GPtrArray *entries, gint64 time_ms, gboolean keeps_remedies)
{
  for (guint i = entries != NULL ? entries->len : 0; i > 0; i--)
    {
      const SpwEntry *entry = g_ptr_array_index (entries, i - 1);

      if (entry->bucket.time_ms <= time_ms && !(keeps_remedies && entry->remedy != NULL))
        g_ptr_array_remove_index (entries, i - 1);
    }
}

/* The process whose turn it is has the same samples as we, but not our guard's remedies. Those that
 * cannot be written now stay for the next try. */
static void
write_remedies_out_of_turn (SpwStoreThread *self, GPtrArray *entries)
{
  g_autoptr (sqlite3) db = NULL;

  for (guint i = 0; i < entries->len;)
    {
      const SpwRemedy *remedy = ((SpwEntry *) entries->pdata[i])->remedy;

      if (remedy != NULL && db == NULL)
        db = spw_store_open (self->path, NULL);

      if (remedy != NULL && db != NULL && spw_store_write_remedy (db, remedy, NULL))
        g_ptr_array_remove_index (entries, i);
      else
        i++;
    }
}

/* The writer may be a `serve` that started a moment before the app did, and that has told of the
 * last run's freeze only in a log. It may not have got that far yet, so this looks a few times. */
static void
look_for_freeze (SpwStoreThread *self, SpwStoreRequest *request)
{
  g_autoptr (sqlite3) db = NULL;

  if (self->n_looks >= MAX_LOOKS_FOR_FREEZE)
    return;

  db = spw_store_open_to_read (self->path, NULL);
  if (db != NULL)
    spw_store_find_recent_freeze (db, g_get_real_time () / 1000 - RECENT_MS, &request->freeze);
  self->n_looks = request->freeze.gpu_id != NULL ? MAX_LOOKS_FOR_FREEZE : self->n_looks + 1;
}

/* Opens the store as its writer, or else marks @request as deferred. */
static gboolean
take_turn (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  SpwTurn turn = SPW_TURN_FIRST;
  g_autoptr (sqlite3) db = NULL;

  if (self->path != NULL)
    turn = spw_store_lock_take (&self->lock, self->path, error);

  request->was_deferred = turn == SPW_TURN_WAIT;
  if (turn == SPW_TURN_FAILED || turn == SPW_TURN_WAIT)
    return request->was_deferred;

  db = spw_store_open (self->path, error);
  if (db == NULL)
    return FALSE;

  if (turn == SPW_TURN_HANDOVER)
    /* The process that wrote before us has stored the same moments. */
    drop_until (request->entries, spw_store_get_newest_ms (db, g_get_real_time () / 1000), TRUE);
  else if (!spw_store_close_episodes (db,
                                      self->path != NULL && spw_store_was_left_cleanly (self->path),
                                      &request->freeze, error))
    return FALSE;

  spw_store_lock_set_left_cleanly (&self->lock, FALSE);
  self->db = g_steal_pointer (&db);
  return TRUE;
}

static gboolean
read_range (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  g_autoptr (sqlite3) borrowed = NULL;

  if (self->db == NULL && (borrowed = spw_store_open_to_read (self->path, error)) == NULL)
    return FALSE;
  if (!spw_store_read (self->db != NULL ? self->db : borrowed, request->range, error))
    return FALSE;

  for (guint i = 0; i < request->entries->len; i++)
    spw_history_range_add_entry (request->range, request->entries->pdata[i]);
  spw_history_range_finish (request->range);
  return TRUE;
}

/* It need not be our turn, since SQLite orders this against the writer's transactions. */
static gboolean
clear (SpwStoreThread *self, GError **error)
{
  g_autoptr (sqlite3) borrowed = NULL;

  if (self->db == NULL && (borrowed = spw_store_open (self->path, error)) == NULL)
    return FALSE;

  if (self->path != NULL)
    spw_store_note_clearing (self->path);

  return spw_store_clear (self->db != NULL ? self->db : borrowed, error) &&
         (self->path == NULL || spw_store_delete_asides (self->path, error));
}

static gboolean
write_entries (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  if (self->path != NULL)
    drop_until (request->entries, spw_store_get_clearing_ms (self->path), FALSE);
  if (request->was_deferred)
    {
      write_remedies_out_of_turn (self, request->entries);
      look_for_freeze (self, request);
      return TRUE;
    }

  if (!spw_store_write (self->db, request->entries, request->gpu_at_risk, error))
    return FALSE;

  for (guint i = 0; request->gone_gpus != NULL && request->gone_gpus[i] != NULL; i++)
    spw_store_end_episode (self->db, request->gone_gpus[i], NULL);

  return TRUE;
}

static gboolean
attempt (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  gboolean needs_turn = request->kind != SPW_STORE_READ || self->path == NULL;

  if (self->db == NULL && needs_turn && !take_turn (self, request, error))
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
  gboolean has_turn =
      self->db != NULL || (request->kind != SPW_STORE_READ && !request->was_deferred);

  return self->path != NULL && has_turn && failure->code != G_IO_ERROR_FAILED;
}

static gboolean
serve (SpwStoreThread *self, SpwStoreRequest *request, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *aside = NULL;

  if (self->path != NULL && self->db != NULL && spw_store_has_gone (self->db))
    {
      g_clear_pointer (&self->db, sqlite3_close_v2);
      /* Translators: %s is a path */
      request->notice =
          g_strdup_printf (_ ("A new history was begun, since %s was deleted."), self->path);
    }

  if (attempt (self, request, &failure))
    return TRUE;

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
spw_store_thread_new (const char *path)
{
  SpwStoreThread *self = g_atomic_rc_box_new0 (SpwStoreThread);

  *self = (SpwStoreThread){ g_strdup (path), SPW_STORE_LOCK_INIT, NULL, g_async_queue_new (),
                            g_async_queue_new () };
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
