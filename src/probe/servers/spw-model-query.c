/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-model-query.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"

/* For all of a query's requests together. What is left over is asked in the next one. */
#define TIMEOUT_US (3 * G_TIME_SPAN_SECOND)

typedef struct
{
  SpwEndpoint endpoint;
  const SpwServerKind *kind;
  gboolean is_guessing;
  guint n_guesses;
  GError *refusal; /* the most telling failure among the guesses */
  GPtrArray *before;
  GPtrArray *models;
  guint n_completed; /* follow-ups, counting SPW_MAX_FOLLOW_UPS for each model */
  gint64 deadline_us;
  gboolean has_more; /* a request after the list has come back */
  gboolean has_given_up;
} Query;

static void ask_list (GTask *task);
static void complete_models (GTask *task);

static void
query_free (gpointer data)
{
  Query *self = data;

  g_free (self->endpoint.url);
  g_free (self->endpoint.key);
  g_clear_error (&self->refusal);
  g_ptr_array_unref (self->before);
  g_ptr_array_unref (self->models);
  g_free (self);
}

static SpwServedModel *
get_model (Query *self)
{
  return g_ptr_array_index (self->models, self->n_completed / SPW_MAX_FOLLOW_UPS);
}

static guint
get_follow_up (Query *self)
{
  return self->n_completed % SPW_MAX_FOLLOW_UPS;
}

/* The list stands even if this fails. */
static void
more_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Query *self = g_task_get_task_data (task);
  g_autoptr (SpwReply) reply = spw_http_call_finish (result, NULL);

  /* Only a request that had most of the time to itself shows that the server will not answer it. */
  if (reply != NULL || !self->has_more)
    self->kind->follow_ups[get_follow_up (self)].parse (reply != NULL ? reply : &(SpwReply){ 0 },
                                                        get_model (self));
  if (reply != NULL && reply->status == 404)
    get_model (self)->lacking |= 1U << get_follow_up (self);

  self->n_completed++;
  self->has_more = TRUE;
  self->has_given_up = reply == NULL;

  complete_models (task);
}

/* The request that is next, or NULL if it is not needed. A path that the server lacks is not asked
 * for again while it lists the model, since each time would be a line in its log. */
static SpwRequest *
create_follow_up (Query *self)
{
  const SpwFollowUp *follow_up = &self->kind->follow_ups[get_follow_up (self)];
  SpwServedModel *model = get_model (self);
  const SpwServedModel *known = spw_served_models_find (self->before, model->name);
  g_autoptr (SpwRequest) request =
      follow_up->ask != NULL ? follow_up->ask (model, self->before) : NULL;

  if (known != NULL)
    model->lacking |= known->lacking;
  if (request != NULL && !request->is_post && (model->lacking & 1U << get_follow_up (self)) != 0)
    return NULL;

  return g_steal_pointer (&request);
}

static void
complete_models (GTask *task)
{
  Query *self = g_task_get_task_data (task);

  for (; self->n_completed < self->models->len * SPW_MAX_FOLLOW_UPS; self->n_completed++)
    {
      g_autoptr (SpwRequest) request = create_follow_up (self);

      if (request != NULL && !self->has_given_up)
        {
          spw_http_call_async (&self->endpoint, request, self->deadline_us, more_cb,
                               g_object_ref (task));
          return;
        }
    }

  g_task_return_pointer (task, g_ptr_array_ref (self->models), (GDestroyNotify) g_ptr_array_unref);
}

static void
note_refusal (Query *self, const SpwReply *reply)
{
  g_autoptr (GError) error = NULL;

  /* Each wrong guess is a 404, and may be a 401 where the right one needs no key. */
  if (spw_reply_check (reply, &self->endpoint, &error) ||
      (self->is_guessing && reply->status == 404))
    {
      g_clear_error (&error);
      g_set_error_literal (
          &error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
          reply->json == NULL && reply->status != 404
              ? _ ("Its reply is not JSON. Check that the address is a model server’s")
              : _ ("It lists no models in a way that Spillway knows. Check that the address is a model server’s"));
    }

  if (self->refusal == NULL || self->refusal->code == G_IO_ERROR_INVALID_DATA)
    {
      g_clear_error (&self->refusal);
      self->refusal = g_steal_pointer (&error);
    }
}

/* The kind to try after @reply has not been the present one's; NULL if there is none. */
static const SpwServerKind *
choose_next_kind (Query *self, const SpwReply *reply)
{
  gboolean lacks_path =
      reply->status == 404 ||
      (reply->status == 200 && spw_json_get_member (reply->json, "error") != NULL);

  if (self->kind->older != NULL && lacks_path)
    return self->kind->older;
  if (!self->is_guessing || reply->status / 100 == 3)
    return NULL;

  return spw_server_kind_get (++self->n_guesses);
}

static void
list_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Query *self = g_task_get_task_data (task);
  GError *error = NULL;
  g_autoptr (SpwReply) reply = spw_http_call_finish (result, &error);

  if (reply == NULL)
    {
      g_task_return_error (task, error);
      return;
    }

  if ((reply->status == 200 || reply->status == 503) &&
      self->kind->parse_list (reply, self->models))
    {
      complete_models (task);
      return;
    }

  note_refusal (self, reply);
  g_ptr_array_set_size (self->models, 0);
  self->kind = choose_next_kind (self, reply);
  if (self->kind != NULL)
    ask_list (task);
  else
    g_task_return_error (task, g_steal_pointer (&self->refusal));
}

static void
ask_list (GTask *task)
{
  Query *self = g_task_get_task_data (task);
  g_autoptr (SpwRequest) request = spw_request_new_get (self->kind->list_path);

  spw_http_call_async (&self->endpoint, request, self->deadline_us, list_cb, g_object_ref (task));
}

/* @kind is NULL if it is not known. @before is the list that the last query gave. */
void
spw_model_query_async (const SpwEndpoint *endpoint,
                       const SpwServerKind *kind,
                       GPtrArray *before,
                       GAsyncReadyCallback callback,
                       gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, callback, user_data);
  Query *self = g_new0 (Query, 1);

  self->endpoint = (SpwEndpoint){ g_strdup (endpoint->url), g_strdup (endpoint->key) };
  self->deadline_us = g_get_monotonic_time () + TIMEOUT_US;
  self->is_guessing = kind == NULL;
  self->kind = kind != NULL ? kind : spw_server_kind_get (0);
  self->before = g_ptr_array_ref (before);
  self->models = spw_served_models_new ();
  g_task_set_source_tag (task, spw_model_query_async);
  g_task_set_task_data (task, self, query_free);
  ask_list (task);
}

/* Returns a list of SpwServedModel, and sets @kind; or fails with a sentence that lacks its full
 * stop. */
GPtrArray *
spw_model_query_finish (GAsyncResult *result, const SpwServerKind **kind, GError **error)
{
  GPtrArray *models = g_task_propagate_pointer (G_TASK (result), error);

  if (models != NULL)
    *kind = ((Query *) g_task_get_task_data (G_TASK (result)))->kind;

  return models;
}
