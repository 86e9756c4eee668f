/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the main thread asks of a session. Each public function is the same as its namesake in
 * SpwMonitor, SpwSource or SpwHistory, and does nothing once the session has been closed. */

#include "config.h"

#include <glib/gi18n.h>

#include "watcher/spw-session-proxy.h"

static void
apply_options_cb (SpwSession *session, gpointer options)
{
  spw_monitor_apply_options (spw_session_get_monitor (session), options);
}

void
spw_session_proxy_apply_options (SpwSessionProxy *self, const SpwOptions *options)
{
  spw_session_proxy_call (self, apply_options_cb, (gpointer) options);
}

static void
scale_interval_cb (SpwSession *session, gpointer number)
{
  *(double *) number =
      spw_monitor_scale_interval (spw_session_get_monitor (session), *(double *) number);
}

double
spw_session_proxy_scale_interval (SpwSessionProxy *self, double factor)
{
  double number = factor;

  return spw_session_proxy_call (self, scale_interval_cb, &number) ? number : NAN;
}

static void
reset_interval_cb (SpwSession *session, gpointer user_data)
{
  spw_monitor_reset_interval (spw_session_get_monitor (session));
}

void
spw_session_proxy_reset_interval (SpwSessionProxy *self)
{
  spw_session_proxy_call (self, reset_interval_cb, NULL);
}

static void
clear_history_cb (SpwSession *session, gpointer user_data)
{
  spw_history_clear (spw_session_get_history (session));
}

void
spw_session_proxy_clear_history (SpwSessionProxy *self)
{
  spw_session_proxy_call (self, clear_history_cb, NULL);
}

typedef struct
{
  const SpwRow *row;
  SpwSeries *series;
} Recall;

static void
recall_cb (SpwSession *session, gpointer data)
{
  Recall *recall = data;

  recall->series = spw_monitor_recall (spw_session_get_monitor (session), recall->row);
}

SpwSeries *
spw_session_proxy_recall (SpwSessionProxy *self, const SpwRow *row)
{
  Recall recall = { row };

  spw_session_proxy_call (self, recall_cb, &recall);
  return recall.series;
}

/* The task is made on the main thread and returned from the session's. It has no source object,
 * which that thread might be the last to drop. */
typedef struct
{
  GTask *task;
  gconstpointer subject;
} Request;

static void
start_request (SpwSessionProxy *self, SpwSessionFunc function, Request request)
{
  if (spw_session_proxy_call (self, function, &request))
    return;

  g_task_return_new_error (request.task, G_IO_ERROR, G_IO_ERROR_CLOSED,
                           _ ("No such source is being watched."));
  g_object_unref (request.task);
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_int (task, outcome);
}

static void
act_cb (SpwSession *session, gpointer data)
{
  const Request *request = data;

  spw_source_act_async (spw_session_get_source (session), request->subject, acted_cb,
                        request->task);
}

void
spw_session_proxy_act_async (SpwSessionProxy *self,
                             const SpwAction *action,
                             GAsyncReadyCallback callback,
                             gpointer user_data)
{
  start_request (self, act_cb, (Request){ g_task_new (NULL, NULL, callback, user_data), action });
}

SpwOutcome
spw_session_proxy_act_finish (GAsyncResult *result, GError **error)
{
  return spw_outcome_propagate (result, error);
}

static void
history_read_cb (GObject *history, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  SpwHistoryRange *range = spw_history_read_finish (SPW_HISTORY (history), result, &error);

  if (range != NULL)
    g_task_return_pointer (task, range, (GDestroyNotify) spw_history_range_unref);
  else
    g_task_return_error (task, error);
}

static void
read_history_cb (SpwSession *session, gpointer data)
{
  const Request *request = data;

  spw_history_read_async (spw_session_get_history (session),
                          spw_history_range_ref ((SpwHistoryRange *) request->subject), NULL,
                          history_read_cb, request->task);
}

void
spw_session_proxy_read_history_async (SpwSessionProxy *self,
                                      SpwHistoryRange *range,
                                      GCancellable *cancellable,
                                      GAsyncReadyCallback callback,
                                      gpointer user_data)
{
  start_request (self, read_history_cb,
                 (Request){ g_task_new (NULL, cancellable, callback, user_data), range });
  spw_history_range_unref (range);
}

SpwHistoryRange *
spw_session_proxy_read_history_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
