/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/servers/spw-server.h"

#include "probe/servers/spw-model-query.h"
#include "probe/servers/spw-server-config.h"

#define MAX_PAUSE_US G_TIME_SPAN_MINUTE

/* A runtime holds less than this of a GPU when no model is loaded. */
#define LEAST_MODEL_BYTES SPW_GIB

typedef struct
{
  SpwServer *server;
  guint number;
} Poll;

SpwServer *
spw_server_new (const char *url)
{
  SpwServer *self = g_rc_box_new0 (SpwServer);

  self->endpoint.url = g_strdup (url);
  self->models = spw_served_models_new ();
  self->shown_url = spw_server_url_mask (url);
  self->pid = self->held = SPW_UNKNOWN;
  return self;
}

SpwServer *
spw_server_ref (SpwServer *self)
{
  return g_rc_box_acquire (self);
}

static void
server_clear (gpointer data)
{
  SpwServer *self = data;

  g_free (self->endpoint.url);
  g_free (self->endpoint.key);
  g_ptr_array_unref (self->models);
  g_clear_error (&self->failure);
  g_free (self->shown_url);
  g_free (self->unit);
}

void
spw_server_unref (SpwServer *self)
{
  g_rc_box_release_full (self, server_clear);
}

static void
poll_free (gpointer poll)
{
  spw_server_unref (((Poll *) poll)->server);
  g_free (poll);
}

static gint64
choose_pause (const SpwServer *self)
{
  if (self->failure != NULL)
    return MIN (G_TIME_SPAN_SECOND << MIN (self->n_failures, 8), MAX_PAUSE_US);

  for (guint i = 0; i < self->models->len; i++)
    if (spw_served_model_is (self->models->pdata[i], "loading"))
      return self->pause_us / 5;

  return self->pause_us;
}

static void
take_answer (SpwServer *self, GAsyncResult *result)
{
  g_clear_error (&self->failure);
  g_ptr_array_unref (self->models);
  self->models = spw_model_query_finish (result, &self->kind, &self->failure);
  self->was_polled = TRUE;
  self->has_answered |= self->models != NULL;
  self->n_failures = self->models != NULL ? 0 : self->n_failures + 1;
  if (self->models == NULL)
    {
      g_debug ("%s lists no models: %s", self->shown_url, self->failure->message);
      self->models = spw_served_models_new ();
    }

  for (guint i = 0; self->forbids_unload && i < self->models->len; i++)
    ((SpwServedModel *) self->models->pdata[i])->can_unload = FALSE;

  self->due_us = g_get_monotonic_time () + choose_pause (self);
}

static void
answered_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Poll *poll = g_task_get_task_data (task);

  poll->server->n_in_flight--;
  if (poll->number > poll->server->last_heard)
    {
      poll->server->last_heard = poll->number;
      take_answer (poll->server, result);
    }

  g_task_return_boolean (task, TRUE);
}

/* The outcome is in the server's members once @callback, which may be NULL, is called. */
void
spw_server_poll_async (SpwServer *self, GAsyncReadyCallback callback, gpointer user_data)
{
  GTask *task = g_task_new (NULL, NULL, callback, user_data);

  /* Another kind of server may have taken the port of one that we know only by its address. */
  gboolean doubts_kind = self->failure != NULL && self->is_configured && !spw_is_known (self->pid);

  g_task_set_source_tag (task, spw_server_poll_async);
  g_task_set_task_data (
      task, g_memdup2 (&(Poll){ spw_server_ref (self), ++self->n_asked }, sizeof (Poll)),
      poll_free);
  self->n_in_flight++;
  spw_model_query_async (&self->endpoint, doubts_kind ? NULL : self->kind, self->models,
                         answered_cb, task);
}

/* Whether it was found by its process, and that has gone. Whatever is on its port now is not asked.
 */
gboolean
spw_server_has_died (const SpwServer *self)
{
  return !self->is_configured && !spw_is_known (self->pid);
}

/* Whether @model, which is one of its own, stands for anything now. */
gboolean
spw_server_has_loaded (const SpwServer *self, const SpwServedModel *model)
{
  return !model->may_be_empty || self->held >= LEAST_MODEL_BYTES;
}

gboolean
spw_server_wants_key (const SpwServer *self)
{
  return g_error_matches (self->failure, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
}

gboolean
spw_server_is_due (const SpwServer *self)
{
  if (self->n_in_flight > 0 || spw_server_has_died (self) ||
      (self->is_guess && !self->is_likely && self->was_polled && !self->has_answered))
    return FALSE;

  return g_get_monotonic_time () >= self->due_us;
}
