/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-peer.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/json/spw-json-values.h"
#include "client/protocol/spw-channel.h"
#include "snapshot/spw-json.h"
#include "watcher/spw-event.h"
#include "watcher/spw-requests.h"

/* A subscription has the client's environment. */
#define MAX_LINE_BYTES (2u << 20)

/* In heartbeats: how long a client may take to subscribe, and to read what it was sent. */
#define MAX_SILENT_BEATS 5
#define MAX_SLOW_BEATS 10
#define MAX_BACKLOG_BYTES (32u << 20)

/* Timers jitter, so a sample that is this share of an interval early is due. */
#define SLACK 0.25

/* A viewer's rates are measured since the last sample, if that time is within these bounds. After a
 * longer one they are measured anew, between two samples. */
#define MIN_RATE_SPAN_MS 50
#define MAX_RATE_SPAN_MS 2000
#define NEW_RATE_SPAN_MS 250

struct _SpwPeer
{
  GObject parent_instance;

  const SpwPeerCallbacks *callbacks;
  gpointer user_data;
  SpwChannel *channel;
  GCancellable *cancellable; /* cancelled once it is closed */
  gboolean is_agent;
  gboolean has_greeted; /* a script that has not gets plain snapshots, and nothing else */

  SpwSession *session;
  SpwSubscription *subscription;
  guint n_refreshes_left; /* before its first sample */
  gint64 due_us;          /* of its next sample */

  guint timer_id;
  gboolean has_sent; /* since the last heartbeat */
  guint n_silent_beats;
  guint n_slow_beats;
};

G_DEFINE_FINAL_TYPE (SpwPeer, spw_peer, G_TYPE_OBJECT)

/* Ends its subscription, unless that was stolen. No callback is called afterwards. */
void
spw_peer_close (SpwPeer *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  spw_channel_close (self->channel);
  if (self->session == NULL)
    return;

  g_signal_handlers_disconnect_by_data (self->session, self);
  if (self->subscription != NULL)
    spw_session_resubscribe (self->session, self->subscription, NULL);
  g_clear_pointer (&self->subscription, spw_subscription_free);
  g_clear_object (&self->session);
}

static void
leave (SpwPeer *peer, gboolean has_left)
{
  g_autoptr (SpwPeer) self = g_object_ref (peer);

  self->callbacks->gone (self, has_left, self->user_data);
}

static void
drop (SpwPeer *self, const char *reason)
{
  /* Translators: %s is the reason */
  g_autofree char *sentence = g_strdup_printf (_ ("A client is dropped, since %s."), reason);

  g_printerr ("%s: %s\n", g_get_prgname (), sentence);
  leave (self, FALSE);
}

/* Takes @message. */
void
spw_peer_send (SpwPeer *self, GString *message)
{
  g_return_if_fail (SPW_IS_PEER (self));

  self->has_sent = TRUE;
  spw_channel_send (self->channel, message);
}

/* Sends the newest sample, if there is one. It carries the client's own interval where that is the
 * longer, or the samples that the client skips would look like gaps. */
void
spw_peer_send_sample (SpwPeer *self)
{
  SpwMonitor *monitor = self->session != NULL ? spw_session_get_monitor (self->session) : NULL;
  SpwSnapshot shown;

  if (monitor == NULL || spw_monitor_get_snapshot (monitor) == NULL)
    return;

  shown = *spw_monitor_get_snapshot (monitor);
  if (!self->is_agent)
    shown.interval_s = fmax (shown.interval_s, self->subscription->interval_s);

  /* An agent's client judges by itself, so a verdict would only be more for it to parse. */
  if (self->has_greeted && self->is_agent)
    spw_peer_send (self, spw_snapshot_begin_json (&shown, spw_monitor_get_verdict (monitor), NULL,
                                                  SPW_JSON_BOTH_COMMANDS));
  else if (self->has_greeted)
    spw_peer_send (self, spw_message_new_sample (&shown, spw_monitor_get_verdict (monitor)));
  else
    spw_peer_send (self, spw_snapshot_begin_json (&shown, spw_monitor_get_verdict (monitor), NULL,
                                                  SPW_JSON_FULL_COMMANDS));
}

/* Whether the client gets this sample. Each has its own interval, and all but a viewer also get
 * every sample of trouble. */
static gboolean
is_sample_due (SpwPeer *self)
{
  SpwSource *source = spw_session_get_source (self->session);
  const SpwVerdict *verdict = spw_monitor_get_verdict (spw_session_get_monitor (self->session));
  gint64 interval_us = (gint64) (self->subscription->interval_s * G_USEC_PER_SEC);
  gint64 now_us = g_get_monotonic_time ();
  gboolean is_urgent = spw_source_is_hurried (source) || verdict->events->len > 0;

  if (self->is_agent || self->subscription->interval_s <= spw_source_get_period (source))
    return TRUE;
  if (now_us < self->due_us - (gint64) (SLACK * spw_source_get_period (source) * G_USEC_PER_SEC))
    return is_urgent && self->subscription->role != SPW_ROLE_VIEWER;

  self->due_us =
      now_us - self->due_us < interval_us ? self->due_us + interval_us : now_us + interval_us;
  return TRUE;
}

/* Sends the new sample, unless the client has yet to read the last one. */
static void
sampled_cb (SpwPeer *self)
{
  if (self->subscription->role != SPW_ROLE_BACKGROUND && self->n_refreshes_left == 0 &&
      spw_channel_get_backlog (self->channel) == 0 && is_sample_due (self))
    spw_peer_send_sample (self);
}

static void
event_cb (SpwPeer *self, const SpwEvent *event)
{
  if (event->remedy != NULL && self->subscription->role == SPW_ROLE_SERVE)
    spw_peer_send (self, spw_message_new_remedy (event->remedy));
}

static void
send_state (SpwPeer *self)
{
  if (!self->is_agent)
    spw_peer_send (self, spw_message_new_state (spw_session_get_state (self->session)));
}

static void
send_first_sample (SpwPeer *self)
{
  self->due_us =
      g_get_monotonic_time () + (gint64) (self->subscription->interval_s * G_USEC_PER_SEC);
  spw_peer_send_sample (self);
}

static void refresh_cb (gpointer user_data);

static void
refreshed_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwPeer) self = user_data;

  if (self->subscription == NULL)
    return;

  if (--self->n_refreshes_left == 0)
    send_first_sample (self);
  else
    g_timeout_add_once (NEW_RATE_SPAN_MS, refresh_cb, g_object_ref (self));
}

/* Takes a reference to the peer. */
static void
refresh_cb (gpointer user_data)
{
  g_autoptr (SpwPeer) self = user_data;

  if (self->subscription != NULL)
    spw_source_refresh_async (spw_session_get_source (self->session), refreshed_cb,
                              g_object_ref (self));
}

/* @newest is nullable. */
static void
refresh_for_viewer (SpwPeer *self, const SpwSnapshot *newest)
{
  gint64 age_ms = spw_session_get_age_ms (self->session);
  gboolean is_old =
      newest == NULL || age_ms > MAX_RATE_SPAN_MS || newest->interval_s * 1000 > MAX_RATE_SPAN_MS;

  self->n_refreshes_left = is_old ? 2 : 1;
  g_timeout_add_once ((guint) MAX (MIN_RATE_SPAN_MS - age_ms, 0), refresh_cb, g_object_ref (self));
}

/* Sends the state and a first sample. A viewer may be a script that has just changed something, so
 * its sample is taken now. Others get the newest at once. */
static void
begin_stream (SpwPeer *self)
{
  const SpwSnapshot *newest = spw_monitor_get_snapshot (spw_session_get_monitor (self->session));

  g_signal_connect_swapped (self->session, "sampled", G_CALLBACK (sampled_cb), self);
  g_signal_connect_swapped (self->session, "event", G_CALLBACK (event_cb), self);
  g_signal_connect_swapped (self->session, "state-changed", G_CALLBACK (send_state), self);
  send_state (self);

  if (self->is_agent || self->subscription->role == SPW_ROLE_BACKGROUND)
    return;

  if (self->subscription->role == SPW_ROLE_VIEWER)
    refresh_for_viewer (self, newest);
  else if (newest != NULL)
    send_first_sample (self);
}

/* Takes a subscription, of which the first chooses the machine. An agent's client is always a
 * viewer, and keeps its servers and its interval until it names others. */
static void
subscribe (SpwPeer *self, JsonNode *message)
{
  g_autoptr (SpwSubscription) after = spw_subscription_from_json (message);
  g_autoptr (SpwSubscription) before = NULL;

  if (self->is_agent)
    after->role = SPW_ROLE_VIEWER;
  if (self->session == NULL &&
      !g_set_object (&self->session, self->callbacks->find_session (after, self->user_data)))
    {
      leave (self, TRUE);
      return;
    }

  before = self->subscription;
  if (before != NULL && spw_json_get_member (message, "servers") == NULL)
    spw_server_config_merge (after->servers, before->servers);
  if (before != NULL && after->interval_s == 0)
    after->interval_s = before->interval_s;

  self->subscription = g_steal_pointer (&after);
  self->due_us = 0;
  spw_session_resubscribe (self->session, before, self->subscription);
  if (before == NULL)
    begin_stream (self);
  if (self->callbacks->subscribed != NULL)
    self->callbacks->subscribed (self, self->user_data);
}

/* Answers with our version, and drops a client of another. That one can then say which side to
 * upgrade. */
static void
greet (SpwPeer *self, gint64 version)
{
  self->has_greeted = TRUE;
  spw_peer_send (self, spw_message_new_greeting ());
  if (version != SPW_PROTOCOL_VERSION)
    drop (self, _ ("it is another version of Spillway"));
}

static void
line_cb (SpwPeer *peer, const char *line)
{
  g_autoptr (SpwPeer) self = g_object_ref (peer);
  g_autoptr (JsonNode) message = spw_json_parse (line, strlen (line), NULL);
  const char *request = spw_json_peek_text (message, "request");
  gboolean is_greeting = spw_json_get_member (message, "protocol") != NULL;

  if (spw_json_get_object (message) == NULL ||
      (!self->has_greeted && !is_greeting && !self->is_agent))
    drop (self, _ ("what it sends is not Spillway’s protocol"));
  else if (is_greeting)
    greet (self, spw_message_get_count (message, "protocol"));
  else if (request == NULL)
    subscribe (self, message);
  else if (g_str_equal (request, "leave"))
    leave (self, TRUE);
  else if (g_str_equal (request, "quit") && self->callbacks->quit != NULL)
    self->callbacks->quit (self->user_data);
  else
    spw_requests_answer (self, message);

  if (self->timer_id != 0 && spw_channel_get_backlog (self->channel) > MAX_BACKLOG_BYTES)
    drop (self, _ ("it does not read"));
}

static void
closed_cb (SpwPeer *self, const GError *error)
{
  if (error != NULL)
    drop (self, _ ("what it sends is not Spillway’s protocol"));
  else
    leave (self, FALSE);
}

static gboolean
heartbeat_cb (gpointer user_data)
{
  SpwPeer *self = user_data;

  if (self->has_greeted && !self->has_sent)
    spw_channel_send (self->channel, g_string_new ("{"));
  self->has_sent = FALSE;

  self->n_slow_beats = spw_channel_get_backlog (self->channel) > 0 ? self->n_slow_beats + 1 : 0;
  if (self->n_slow_beats > MAX_SLOW_BEATS)
    drop (self, _ ("it does not read"));
  else if (!self->is_agent && self->subscription == NULL &&
           ++self->n_silent_beats > MAX_SILENT_BEATS)
    drop (self, _ ("it asks for nothing"));

  return G_SOURCE_CONTINUE;
}

static void
spw_peer_finalize (GObject *object)
{
  SpwPeer *self = SPW_PEER (object);

  spw_peer_close (self);
  g_object_unref (self->channel);
  g_object_unref (self->cancellable);

  G_OBJECT_CLASS (spw_peer_parent_class)->finalize (object);
}

static void
spw_peer_class_init (SpwPeerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_peer_finalize;
}

static void
spw_peer_init (SpwPeer *self)
{
  self->cancellable = g_cancellable_new ();
  self->timer_id = g_timeout_add_seconds (SPW_HEARTBEAT_S, heartbeat_cb, self);
}

static SpwPeer *
create (int in_fd, int out_fd, const SpwPeerCallbacks *callbacks, gpointer user_data)
{
  SpwPeer *self = g_object_new (SPW_TYPE_PEER, NULL);

  self->callbacks = callbacks;
  self->user_data = user_data;
  self->channel = spw_channel_new (in_fd, out_fd, MAX_LINE_BYTES);
  g_signal_connect_swapped (self->channel, "line", G_CALLBACK (line_cb), self);
  g_signal_connect_swapped (self->channel, "closed", G_CALLBACK (closed_cb), self);

  return self;
}

/* @fd is non-blocking, and stays the caller's. @callbacks must outlive it. */
SpwPeer *
spw_peer_new_for_socket (int fd, const SpwPeerCallbacks *callbacks, gpointer user_data)
{
  return create (fd, fd, callbacks, user_data);
}

/* For standard input. An agent has only this client, so it waits for it to read. */
SpwPeer *
spw_peer_new_for_agent (int out_fd, const SpwPeerCallbacks *callbacks, gpointer user_data)
{
  SpwPeer *self = create (STDIN_FILENO, out_fd, callbacks, user_data);

  self->is_agent = TRUE;
  return self;
}

/* Returns the subscription, which stays in force for the session. Close the peer next. */
SpwSubscription *
spw_peer_steal_subscription (SpwPeer *self)
{
  g_signal_handlers_disconnect_by_data (self->session, self);
  return g_steal_pointer (&self->subscription);
}

SpwSession *
spw_peer_get_session (SpwPeer *self)
{
  return self->session;
}

const SpwSubscription *
spw_peer_get_subscription (SpwPeer *self)
{
  return self->subscription;
}

/* Cancelled when the peer is closed. */
GCancellable *
spw_peer_get_cancellable (SpwPeer *self)
{
  return self->cancellable;
}
