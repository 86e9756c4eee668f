/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Unloads a model, and watches until the server confirms that it has gone and stays away. */

#include "config.h"

#include <glib/gi18n.h>

#include "actions/spw-action.h"
#include "base/spw-format.h"
#include "probe/processes/spw-memory-limit.h"
#include "probe/servers/spw-server.h"

/* A server first finishes the requests that it is working on. */
#define PATIENCE_S 30
#define WATCH_FOR_RELOAD_US (2 * G_TIME_SPAN_SECOND)
#define POLL_EVERY_MS 200

typedef struct
{
  GTask *task;
  SpwServer *server;
  char *name;
  gint64 port; /* this and the next are of the loading that is to end */
  gint64 expires_us;
  gint64 deadline_us;
  gint64 gone_us; /* 0 until it has been seen gone */
} Unloading;

static void poll_now (gpointer data);

static void
finish (Unloading *self, SpwOutcome outcome, const char *reason)
{
  if (reason != NULL)
    g_task_return_new_error (self->task, G_IO_ERROR, G_IO_ERROR_FAILED,
                             /* Translators: a model's name, a server's address, and a sentence */
                             _ ("Could not unload %s at %s. %s."), self->name,
                             self->server->shown_url, reason);
  else
    g_task_return_int (self->task, outcome);

  g_object_unref (self->task);
  spw_server_unref (self->server);
  g_free (self->name);
  g_free (self);
}

/* A busy client can bring the model back between two polls. Then it has another port or, having
 * been told to expire at once, a later end than before. */
static gboolean
is_another_loading (const Unloading *self, const SpwServedModel *model)
{
  return self->gone_us != 0 ||
         (spw_is_known (MIN (self->port, model->port)) && self->port != model->port) ||
         (spw_is_known (self->expires_us) && model->expires_us > self->expires_us &&
          model->expires_us > g_get_real_time () + G_TIME_SPAN_SECOND);
}

/* The model as last listed; NULL if it holds no memory that its server could give up. */
static const SpwServedModel *
find_loaded (const Unloading *self)
{
  const SpwServedModel *model = spw_served_models_find (self->server->models, self->name);

  if (model == NULL || !spw_server_has_loaded (self->server, model))
    return NULL;
  if (spw_served_model_is (model, "sleeping") && self->server->kind->sleeps_to_unload)
    return NULL;

  return model;
}

static void
polled_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Unloading *self = user_data;
  const SpwServedModel *model = find_loaded (self);
  gint64 now_us = g_get_monotonic_time ();

  if (model != NULL && spw_served_model_is (model, "failed"))
    model = NULL;
  if (model == NULL && self->server->failure == NULL && self->gone_us == 0)
    self->gone_us = now_us;

  if (model != NULL && is_another_loading (self, model))
    finish (self, SPW_OUTCOME_RELOADED, NULL);
  else if (self->gone_us != 0 && now_us - self->gone_us >= WATCH_FOR_RELOAD_US)
    finish (self, SPW_OUTCOME_DONE, NULL);
  else if (self->gone_us == 0 && now_us >= self->deadline_us)
    finish (self, SPW_OUTCOME_FAILED,
            self->server->failure != NULL
                ? self->server->failure->message
                : _ ("The server still lists it after 30 seconds; a client may be using it"));
  else
    g_timeout_add_once (POLL_EVERY_MS, poll_now, self);
}

static void
poll_now (gpointer data)
{
  spw_server_poll_async (((Unloading *) data)->server, polled_cb, data);
}

static void
asked_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Unloading *self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwReply) reply = spw_http_call_finish (result, &error);

  if (reply == NULL || !spw_reply_check (reply, &self->server->endpoint, &error))
    finish (self, SPW_OUTCOME_FAILED, error->message);
  else
    poll_now (self);
}

/* The list is read afresh first, since the user may have taken a while to decide. */
static void
listed_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Unloading *self = user_data;
  const SpwServedModel *model = find_loaded (self);
  g_autoptr (SpwRequest) request = NULL;

  if (self->server->failure != NULL)
    finish (self, SPW_OUTCOME_FAILED, self->server->failure->message);
  else if (model == NULL)
    finish (self, SPW_OUTCOME_DONE, NULL);
  else if (!model->can_unload)
    finish (self, SPW_OUTCOME_FAILED, _ ("This server cannot unload it; end its process instead"));
  else if (self->server->kind->stays_unloaded && model->n_requests > 0)
    finish (self, SPW_OUTCOME_FAILED, _ ("It is answering requests, which would be lost"));
  else if (self->server->kind->stays_unloaded && !spw_is_known (model->n_requests))
    finish (self, SPW_OUTCOME_FAILED,
            _ ("It does not tell whether it is answering requests, which would be lost"));
  else
    {
      self->port = model->port;
      self->expires_us = model->expires_us;
      request = self->server->kind->ask_unload (model);
      spw_http_call_async (&self->server->endpoint, request, self->deadline_us, asked_cb, self);
    }
}

static void
unload_model (SpwServer *server, const char *name, GTask *task)
{
  Unloading *self = g_new0 (Unloading, 1);

  self->task = g_object_ref (task);
  self->server = spw_server_ref (server);
  self->name = g_strdup (name);
  self->deadline_us = g_get_monotonic_time () + PATIENCE_S * G_TIME_SPAN_SECOND;
  spw_server_poll_async (server, listed_cb, self);
}

static gboolean
is_over (gint64 size, gint64 room)
{
  return spw_is_known (room) && size >= room;
}

/* Whether the weights have no room in the machine's RAM, or under the server's own limit. */
static gboolean
would_fill_ram (const SpwAction *action, const SpwActionScope *scope)
{
  const SpwModelSample *model =
      scope->newest != NULL ? spw_snapshot_find_model (scope->newest, action->server, action->model)
                            : NULL;

  if (model == NULL || !model->can_unload || model->unload_ram <= 0)
    return FALSE;

  return is_over (model->unload_ram, spw_host_sample_get_room (&scope->newest->host)) ||
         is_over (model->unload_ram, spw_memory_limit_read_room (scope->procfs, model->pid));
}

static void
run (const SpwAction *action, const SpwActionScope *scope, GTask *task)
{
  SpwServer *server = spw_servers_find (scope->servers, action->server);

  if (would_fill_ram (action, scope))
    g_task_return_new_error (
        task, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
        _ ("This server unloads a model by moving it into RAM, which has no room for it. End its process instead."));
  else if (server != NULL)
    unload_model (server, action->model, task);
  else
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                             _ ("The model’s server is no longer there."));
}

static gboolean
has_target (const SpwAction *action)
{
  return action->server != NULL && action->model != NULL;
}

static char *
describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome)
{
  g_autofree char *size = spw_format_size (action->held);

  if (outcome == SPW_OUTCOME_RELOADED)
    /* Translators: %s is a model's name */
    return g_strdup_printf (_ ("A client loaded %s again straight away. Stop that client first."),
                            label);

  if (action->stays_unloaded)
    /* Translators: %s is a model's name */
    return g_strdup_printf (
        _ ("%s is unloaded. No request brings it back: wake or reload it in its server."), label);

  if (action->held > 0)
    /* Translators: a model's name and a size */
    return g_strdup_printf (_ ("%s is unloaded, which freed %s."), label, size);

  /* Translators: %s is a model's name */
  return g_strdup_printf (_ ("%s is unloaded."), label);
}

/* Nobody is asked, since no work is lost: the model can be loaded again. */
const SpwActionType spw_unload_action = {
  .name = "unload",
  .deadline_s = PATIENCE_S + 15,
  .has_target = has_target,
  .run = run,
  .describe_outcome = describe_outcome,
};
