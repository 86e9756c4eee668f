/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/store/spw-keeper.h"

#include <glib/gi18n.h>

#include "history/store/spw-store.h"

/* The last samples are worth a moment at exit, but a dead disk must not keep the program alive. */
#define EXIT_PATIENCE_US (2 * G_TIME_SPAN_SECOND)

struct _SpwKeeper
{
  char *path;
  sqlite3 *db;
  GAsyncQueue *tasks; /* of GTask; the keeper itself asks the thread to stop */
  GAsyncQueue *stopped;
};

static void
chore_free (gpointer data)
{
  SpwChore *chore = data;

  g_clear_pointer (&chore->entries, g_ptr_array_unref);
  g_clear_pointer (&chore->past, spw_past_unref);
  g_free (chore->gpu_at_risk);
  g_free (chore->notice);
  g_free (chore->frozen_gpu);
  g_free (chore);
}

static gboolean
attempt (SpwKeeper *self, SpwChore *chore, GError **error)
{
  if (self->db == NULL)
    {
      g_autoptr (sqlite3) db = spw_store_open (self->path, error);

      if (db == NULL ||
          !spw_store_close_episodes (db, &chore->frozen_gpu, &chore->frozen_ms, error))
        return FALSE;
      self->db = g_steal_pointer (&db);
    }

  if (chore->kind == SPW_CHORE_WRITE)
    return spw_store_write (self->db, chore->entries, chore->gpu_at_risk, error);
  if (chore->kind == SPW_CHORE_CLEAR)
    return spw_store_clear (self->db, error);
  if (!spw_store_read (self->db, chore->past, error))
    return FALSE;

  for (guint i = 0; i < chore->entries->len; i++)
    spw_past_add_entry (chore->past, chore->entries->pdata[i]);
  spw_past_finish (chore->past);
  return TRUE;
}

static gboolean
do_chore (SpwKeeper *self, SpwChore *chore, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *aside = NULL;

  if (attempt (self, chore, &failure))
    return TRUE;

  if (self->path == NULL || failure->code == G_IO_ERROR_FAILED)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  g_clear_pointer (&self->db, sqlite3_close_v2);
  g_clear_pointer (&chore->frozen_gpu, g_free);
  aside = spw_store_set_aside (self->path, error);
  if (aside == NULL)
    return FALSE;

  chore->notice = g_strdup_printf (
      /* Translators: a reason and a path */
      _ ("A new history was begun, since the old one cannot be used: %s. It is kept as %s."),
      failure->message, aside);
  return attempt (self, chore, error);
}

static void
keeper_clear (gpointer data)
{
  SpwKeeper *self = data;

  g_free (self->path);
  g_async_queue_unref (self->tasks);
  g_async_queue_unref (self->stopped);
}

static gpointer
keep (gpointer data)
{
  SpwKeeper *self = data;
  gpointer task;

  while ((task = g_async_queue_pop (self->tasks)) != self)
    {
      GError *error = NULL;

      if (do_chore (self, g_task_get_task_data (task), &error))
        g_task_return_boolean (task, TRUE);
      else
        g_task_return_error (task, error);
      g_object_unref (task);
    }

  g_clear_pointer (&self->db, sqlite3_close_v2);
  g_async_queue_push (self->stopped, self);
  g_atomic_rc_box_release_full (self, keeper_clear);
  return NULL;
}

/* With NULL for @path the store is in memory. */
SpwKeeper *
spw_keeper_new (const char *path)
{
  SpwKeeper *self = g_atomic_rc_box_new0 (SpwKeeper);

  *self = (SpwKeeper){ g_strdup (path), NULL, g_async_queue_new (), g_async_queue_new () };
  g_thread_unref (g_thread_new ("spw-history", keep, g_atomic_rc_box_acquire (self)));
  return self;
}

/* Waits a moment for the chores that are left. */
void
spw_keeper_free (SpwKeeper *self)
{
  g_async_queue_push (self->tasks, self);
  g_async_queue_timeout_pop (self->stopped, EXIT_PATIENCE_US);
  g_atomic_rc_box_release_full (self, keeper_clear);
}

/* Takes what @chore points at. Chores are done in order, and each ends as a boolean GTask whose
 * data is the chore. */
void
spw_keeper_add (SpwKeeper *self,
                const SpwChore *chore,
                GAsyncReadyCallback callback,
                gpointer user_data)
{
  GTask *task = g_task_new (NULL, NULL, callback, user_data);

  g_task_set_source_tag (task, spw_keeper_add);
  g_task_set_task_data (task, g_memdup2 (chore, sizeof *chore), chore_free);
  g_async_queue_push (self->tasks, task);
}
