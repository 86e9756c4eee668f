/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-requests.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "client/remote/spw-helper.h"
#include "client/remote/spw-stream-source.h"
#include "history/spw-history-json.h"

/* A request that is being answered. Each handler ends it with reply() or finish(). */
typedef struct
{
  SpwPeer *peer;
  SpwSession *session; /* NULL before the client has subscribed */
  gint64 id;           /* unknown if no reply is wanted */
  SpwHistoryRange *range;
} Request;

static const char *helper_sysroot;

/* An agent that stands for @sysroot has its helpers read that too. @sysroot must last. */
void
spw_requests_set_helper_sysroot (const char *sysroot)
{
  helper_sysroot = sysroot;
}

/* Takes @request and @message. */
static void
reply (Request *request, GString *message)
{
  if (spw_is_known (request->id))
    spw_peer_send (request->peer, message);
  else
    g_string_free (message, TRUE);

  g_object_unref (request->peer);
  g_clear_object (&request->session);
  g_clear_pointer (&request->range, spw_history_range_unref);
  g_free (request);
}

/* @error is NULL if all went well. */
static void
finish (Request *request, const GError *error)
{
  reply (request, spw_message_new_reply (request->id, error));
}

static void
refuse (Request *request)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                                                  _ ("The request is not understood."));

  finish (request, error);
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);
  GString *message = spw_message_new_reply (request->id, error);

  spw_json_put_text (message, "outcome", spw_outcome_to_string (outcome));
  reply (request, message);
}

static void
act (Request *request, JsonNode *message)
{
  g_autoptr (GArray) jobs = spw_message_read_jobs (message);
  SpwAction action;

  if (!spw_message_read_action (message, &action))
    {
      refuse (request);
      return;
    }

  action.jobs = jobs;
  spw_source_act_async (spw_session_get_source (request->session), &action, acted_cb, request);
}

static void
refreshed_cb (GObject *source, GAsyncResult *result, gpointer request)
{
  finish (request, NULL);
}

static void
refresh (Request *request, JsonNode *message)
{
  spw_source_refresh_async (spw_session_get_source (request->session), refreshed_cb, request);
}

/* Tries a lost machine again at once, by the way that this client names. */
static void
reconnect (Request *request, JsonNode *message)
{
  SpwSource *source = spw_session_get_source (request->session);
  const SpwSubscription *client = spw_peer_get_subscription (request->peer);

  if (spw_source_get_kind (source) == SPW_SOURCE_REMOTE && client->launcher.host != NULL)
    spw_stream_source_reconnect (SPW_STREAM_SOURCE (source), &client->launcher);
  finish (request, NULL);
}

static void
send_page (Request *request)
{
  GString *message = spw_message_new_reply (request->id, NULL);

  spw_history_range_finish (request->range);
  spw_history_range_write_page (request->range, message);
  reply (request, message);
}

static void
history_read_cb (GObject *history, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwHistoryRange) range =
      spw_history_read_finish (SPW_HISTORY (history), result, &error);

  if (range == NULL)
    {
      finish (request, error);
      return;
    }

  if (range != request->range)
    spw_history_range_append (request->range, range);
  send_page (request);
}

/* Takes @range. */
static void
read_own_history (Request *request, SpwHistoryRange *range)
{
  spw_history_read_async (spw_session_get_history (request->session), range, NULL, history_read_cb,
                          request);
}

/* Appends what we have seen of another machine to what that has stored. If it cannot be asked, ours
 * is all there is. */
static void
remote_page_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  const SpwHistoryRange *stored = request->range;
  const SpwBucket *last = spw_history_range_get_last (stored);
  gint64 from_ms = last != NULL ? last->time_ms + last->span_ms : stored->from_ms;

  spw_stream_source_read_page_finish (result, NULL);
  if (stored->has_more || spw_peer_get_session (request->peer) == NULL)
    send_page (request);
  else
    {
      SpwHistoryRange *own =
          spw_history_range_new (stored->gpu_id, from_ms, stored->to_ms, stored->step_ms);

      own->job_search = spw_history_range_keep_text (own, stored->job_search);
      read_own_history (request, own);
    }
}

static void
read_history (Request *request, JsonNode *message)
{
  SpwSource *source = spw_session_get_source (request->session);

  request->range = spw_history_range_from_question (message);
  if (request->range == NULL)
    refuse (request);
  else if (spw_source_get_kind (source) == SPW_SOURCE_REMOTE)
    spw_stream_source_read_page_async (SPW_STREAM_SOURCE (source), request->range, remote_page_cb,
                                       request);
  else
    read_own_history (request, spw_history_range_ref (request->range));
}

/* Clears the history, except for an agent's client: only the user of a machine may. */
static void
clear_history (Request *request, JsonNode *message)
{
  if (spw_peer_get_subscription (request->peer)->role == SPW_ROLE_VIEWER &&
      !spw_session_has_role (request->session, SPW_ROLE_SERVE))
    {
      refuse (request);
      return;
    }

  spw_history_clear (spw_session_get_history (request->session));
  finish (request, NULL);
}

static void
forget_freeze (Request *request, JsonNode *message)
{
  spw_session_forget_freeze (request->session);
  finish (request, NULL);
}

static void
output_cb (const char *bytes, gsize length, gpointer user_data)
{
  g_autofree char *encoded = g_base64_encode ((const guchar *) bytes, length);

  spw_peer_send (
      ((Request *) user_data)->peer,
      g_string_append_c (g_string_append (g_string_new ("{\"output\":\""), encoded), '"'));
}

static void
helper_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GError) error = NULL;
  const SpwHelperResult *helper = spw_helper_run_finish (result, &error);
  GString *message = spw_message_new_reply (request->id, error);

  if (helper != NULL)
    {
      spw_json_put_count (message, "status", helper->status);
      spw_json_put_text (message, "complaint", helper->complaint);
    }

  reply (request, message);
}

/* Runs one of these commands in a child, since each can hang on a disk or a driver. */
static void
run_helper (Request *request, JsonNode *message)
{
  static const char *const commands[] = { "history", "jobs", "fit", "doctor", NULL };
  g_auto (GStrv) asked = spw_json_read_strings (spw_json_get_member (message, "arguments"));
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) arguments = NULL;
  SpwHelperCall call = { .input = spw_json_peek_text (message, "input"),
                         .output_func = output_cb,
                         .output_data = request };

  if (asked == NULL || asked[0] == NULL || !g_strv_contains (commands, asked[0]))
    {
      refuse (request);
      return;
    }

  g_strv_builder_addv (words, (const char **) asked);
  if (helper_sysroot != NULL)
    g_strv_builder_add_many (words, "--sysroot", helper_sysroot, NULL);
  arguments = g_strv_builder_end (words);
  call.arguments = (const char *const *) arguments;
  spw_helper_run_async (&(SpwAgentLauncher){ NULL }, &call,
                        spw_peer_get_cancellable (request->peer), helper_cb, request);
}

static const struct
{
  const char *name;
  void (*answer) (Request *request, JsonNode *message);
  gboolean needs_session;
} requests[] = {
  { "act", act, TRUE },
  { "refresh", refresh, TRUE },
  { "reconnect", reconnect, TRUE },
  { "history", read_history, TRUE },
  { "clear-history", clear_history, TRUE },
  { "forget-freeze", forget_freeze, TRUE },
  { "run", run_helper, FALSE },
};

/* Carries out a request. The reply may come later, and is dropped if the peer has been closed by
 * then. */
void
spw_requests_answer (SpwPeer *peer, JsonNode *message)
{
  Request *request = g_new0 (Request, 1);

  request->peer = g_object_ref (peer);
  request->id = spw_message_get_count (message, "id");
  g_set_object (&request->session, spw_peer_get_session (peer));

  for (guint i = 0; i < G_N_ELEMENTS (requests); i++)
    if (g_strcmp0 (requests[i].name, spw_json_peek_text (message, "request")) == 0 &&
        (request->session != NULL || !requests[i].needs_session))
      {
        requests[i].answer (request, message);
        return;
      }

  refuse (request);
}
