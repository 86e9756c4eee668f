/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-stream-source.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/json/spw-json-fields.h"
#include "base/json/spw-json-values.h"
#include "client/protocol/spw-socket.h"
#include "client/remote/spw-connection.h"
#include "history/spw-history-json.h"
#include "snapshot/spw-json.h"

#define DEFAULT_INTERVAL_S 1.0
#define QUICK_INTERVAL_S 0.25
#define CALL_DEADLINE_S 20

/* The pause before the next attempt doubles from the first of these to the last. */
#define FIRST_WATCHER_RETRY_S 0.01
#define FIRST_AGENT_RETRY_S 1.0
#define LAST_WATCHER_RETRY_S 0.25
#define LAST_AGENT_RETRY_S 60
#define RETRY_AFTER_REFUSAL_S 600

/* One that gives a sample and dies must not be started again at once for ever. */
#define SAMPLES_TO_BE_TRUSTED 5

/* A watcher is given some seconds to start before its GPUs are shown as lost. */
#define QUIET_WATCHER_FAILURES 24

/* A viewer can read by itself, so it hardly waits for a watcher that is stopped. */
#define VIEWER_PATIENCE_S 1
#define CLIENT_PATIENCE_S 5

struct _SpwStreamSource
{
  SpwSource parent_instance;

  SpwSubscription *subscription; /* for an agent, its launcher is the way there */
  gboolean has_watcher;          /* in place of an agent */
  char *sysroot;                 /* of the watcher; nullable */
  SpwSocketId socket_id;
  int client_fd; /* from spw_socket_register_client(), or -1 */
  gboolean insists;
  SpwPace pace;

  SpwConnection *connection; /* NULL between attempts */
  guint n_samples;           /* from it */
  guint n_failures;
  guint retry_id;
  SpwSessionState state;

  SpwSnapshot *last; /* nullable */
  gint64 last_us;
  char *trouble; /* why it is not connected */
  guint loss_id;
};

enum
{
  SIGNAL_VACANT,
  SIGNAL_REMEDY,
  SIGNAL_STATE_CHANGED,
  SIGNAL_QUIT,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpwStreamSource, spw_stream_source, SPW_TYPE_SOURCE)

static void connect_cb (gpointer user_data);

static double
get_interval (SpwStreamSource *self)
{
  return self->pace == SPW_PACE_QUICK ? QUICK_INTERVAL_S
                                      : spw_source_get_period (SPW_SOURCE (self));
}

/* Emits a snapshot in which every GPU is lost, since old figures must not pass for new ones. */
static gboolean
emit_loss (gpointer user_data)
{
  SpwStreamSource *self = user_data;
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new_lost (self->last, self->trouble);

  snapshot->interval_s = get_interval (self);
  snapshot->boottime_s += (double) (g_get_monotonic_time () - self->last_us) / G_USEC_PER_SEC;
  spw_snapshot_seal (snapshot);
  spw_source_emit_snapshot (SPW_SOURCE (self), snapshot, NULL);

  return G_SOURCE_CONTINUE;
}

static void
disconnect (SpwStreamSource *self)
{
  g_autoptr (SpwConnection) connection = g_steal_pointer (&self->connection);

  g_clear_handle_id (&self->retry_id, g_source_remove);
  if (connection != NULL)
    spw_connection_close (connection);
}

static void
retry_later (SpwStreamSource *self, const GError *error)
{
  double first_s = self->has_watcher ? FIRST_WATCHER_RETRY_S : FIRST_AGENT_RETRY_S;
  double last_s = self->has_watcher ? LAST_WATCHER_RETRY_S : LAST_AGENT_RETRY_S;
  double wait_s = fmin (first_s * exp2 (self->n_failures++), last_s);

  if (g_error_matches (error, SPW_CONNECTION_ERROR, SPW_CONNECTION_ERROR_REFUSED))
    wait_s = RETRY_AFTER_REFUSAL_S;

  self->retry_id = g_timeout_add_once ((guint) (wait_s * 1000), connect_cb, self);
}

static void
show_loss (SpwStreamSource *self, const GError *error)
{
  g_free (self->trouble);
  self->trouble = g_strdup (error->message);
  if (self->loss_id != 0)
    return;

  self->loss_id = g_timeout_add ((guint) (get_interval (self) * 1000), emit_loss, self);
  emit_loss (self);
}

static void
lose_agent (SpwStreamSource *self, const GError *error)
{
  if (!self->insists && (self->last == NULL || self->pace == SPW_PACE_QUICK))
    {
      spw_source_emit_ended (SPW_SOURCE (self), error);
      return;
    }

  retry_later (self, error);
  show_loss (self, error);
}

/* A viewer leaves the socket alone. Any other client evicts a watcher that is silent or older, and
 * gives way to a newer one. */
static void
lose_watcher (SpwStreamSource *self, const GError *error)
{
  gboolean is_viewer = self->subscription->role == SPW_ROLE_VIEWER;

  if (!is_viewer && error->code == SPW_CONNECTION_ERROR_NEWER)
    {
      spw_source_emit_ended (SPW_SOURCE (self), error);
      return;
    }

  if (!is_viewer && error->code != SPW_CONNECTION_ERROR_LOST)
    spw_socket_evict (self->sysroot, &self->socket_id);

  retry_later (self, error);
  if (self->n_failures > QUIET_WATCHER_FAILURES)
    show_loss (self, error);
  if (is_viewer)
    g_signal_emit (self, signals[SIGNAL_VACANT], 0);
}

static void
ended_cb (SpwStreamSource *source, const GError *error)
{
  g_autoptr (SpwStreamSource) self = g_object_ref (source);

  disconnect (self);
  if (self->has_watcher)
    lose_watcher (self, error);
  else
    lose_agent (self, error);
}

static void
take_sample (SpwStreamSource *self, JsonNode *message)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_from_node (message, &error);
  g_autoptr (SpwVerdict) verdict = NULL;

  if (snapshot == NULL)
    {
      g_autoptr (GError) loss =
          g_error_new_literal (SPW_CONNECTION_ERROR, SPW_CONNECTION_ERROR_LOST, error->message);

      ended_cb (self, loss);
      return;
    }

  if (++self->n_samples >= SAMPLES_TO_BE_TRUSTED)
    self->n_failures = 0;
  g_clear_handle_id (&self->loss_id, g_source_remove);
  g_clear_pointer (&self->last, spw_snapshot_unref);
  self->last = spw_snapshot_ref (snapshot);
  self->last_us = g_get_monotonic_time ();
  if (self->has_watcher)
    verdict = spw_verdict_from_node (spw_json_get_member (message, "verdict"), snapshot);

  /* An agent's first sample has no rates. */
  if (self->pace == SPW_PACE_STEADY || self->has_watcher || self->n_samples > 1)
    spw_source_emit_snapshot (SPW_SOURCE (self), snapshot, verdict);
}

static void
take_state (SpwStreamSource *self, JsonNode *state)
{
  self->n_failures = 0;
  spw_fields_clear (spw_session_state_fields, &self->state);
  spw_json_read_fields (state, spw_session_state_fields, &self->state);
  g_signal_emit (self, signals[SIGNAL_STATE_CHANGED], 0);
}

/* Anything else is a heartbeat. */
static void
message_cb (SpwStreamSource *source, JsonNode *message)
{
  g_autoptr (SpwStreamSource) self = g_object_ref (source);
  g_autoptr (SpwRemedy) remedy = spw_remedy_from_node (spw_json_get_member (message, "remedy"));

  if (spw_json_get_member (message, "format") != NULL)
    take_sample (self, message);
  else if (!self->has_watcher)
    return;
  else if (spw_json_get_member (message, "state") != NULL)
    take_state (self, spw_json_get_member (message, "state"));
  else if (remedy != NULL)
    g_signal_emit (self, signals[SIGNAL_REMEDY], 0, remedy);
  else if (spw_json_get_member (message, "quit") != NULL)
    g_signal_emit (self, signals[SIGNAL_QUIT], 0);
}

/* Sends the subscription again. Call it after changing that. */
void
spw_stream_source_subscribe (SpwStreamSource *self)
{
  SpwSubscription sent = *self->subscription;

  if (self->connection == NULL)
    return;

  sent.interval_s = get_interval (self);
  sent.detail = spw_source_get_detail (SPW_SOURCE (self));
  if (!self->has_watcher)
    sent.launcher = (SpwAgentLauncher){ NULL };
  spw_connection_send (self->connection, spw_subscription_to_message (&sent));
}

/* Nullable. */
static SpwConnection *
connect_to_watcher (SpwStreamSource *self)
{
  int fd = spw_socket_connect (self->sysroot, &self->socket_id);
  gboolean is_viewer = self->subscription->role == SPW_ROLE_VIEWER;
  g_autoptr (GError) error = NULL;

  if (fd >= 0 && self->client_fd < 0 && !is_viewer && self->subscription->launcher.host == NULL)
    self->client_fd = spw_socket_register_client (self->sysroot);
  if (fd >= 0)
    return spw_connection_new_for_socket (fd, is_viewer ? VIEWER_PATIENCE_S : CLIENT_PATIENCE_S);

  error = g_error_new_literal (
      SPW_CONNECTION_ERROR, SPW_CONNECTION_ERROR_LOST,
      _ ("Spillway’s watcher does not start. Run “spillwayctl serve” in a terminal to see why."));
  lose_watcher (self, error);
  if (!is_viewer)
    g_signal_emit (self, signals[SIGNAL_VACANT], 0);

  return NULL;
}

/* Nullable. */
static SpwConnection *
connect_to_agent (SpwStreamSource *self)
{
  g_autoptr (GError) error = NULL;
  SpwConnection *connection = spw_connection_new_for_agent (&self->subscription->launcher, &error);

  if (connection == NULL)
    lose_agent (self, error);

  return connection;
}

static void
connect_cb (gpointer user_data)
{
  g_autoptr (SpwStreamSource) self = g_object_ref (user_data);

  self->retry_id = 0;
  self->n_samples = 0;
  self->connection = self->has_watcher ? connect_to_watcher (self) : connect_to_agent (self);
  if (self->connection == NULL)
    return;

  g_signal_connect_object (self->connection, "message", G_CALLBACK (message_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->connection, "ended", G_CALLBACK (ended_cb), self,
                           G_CONNECT_SWAPPED);
  spw_stream_source_subscribe (self);
}

/* If its agent is lost, tries again at once with @launcher. */
void
spw_stream_source_reconnect (SpwStreamSource *self, const SpwAgentLauncher *launcher)
{
  g_return_if_fail (!self->has_watcher);

  if (self->loss_id == 0)
    return;

  spw_agent_launcher_copy (&self->subscription->launcher, launcher);
  spw_source_start (SPW_SOURCE (self), self->pace);
}

/* Takes @request. @callback gets @task, which has failed instead if there is no connection. */
static void
call (SpwStreamSource *self,
      GString *request,
      guint deadline_s,
      GAsyncReadyCallback callback,
      GTask *task)
{
  if (self->connection != NULL)
    {
      spw_connection_call_async (self->connection, request, deadline_s, callback,
                                 g_object_ref (task));
      return;
    }

  g_string_free (request, TRUE);
  g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, "%s",
                           self->trouble != NULL ? self->trouble : _ ("Connecting…"));
}

/* Sends a request that has no arguments and needs no reply. It is dropped without a connection. */
void
spw_stream_source_request (SpwStreamSource *self, const char *name)
{
  if (self->connection != NULL)
    spw_connection_send (self->connection, spw_message_new_request (name));
}

static void
page_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  g_autoptr (JsonNode) reply = spw_connection_call_finish (result, &error);

  if (reply == NULL)
    {
      g_task_return_error (task, error);
      return;
    }

  spw_history_range_read_page (g_task_get_task_data (task), reply);
  g_task_return_boolean (task, TRUE);
}

/* Adds the next page of that machine's history to a @range that is not finished. */
void
spw_stream_source_read_page_async (SpwStreamSource *self,
                                   SpwHistoryRange *range,
                                   GAsyncReadyCallback callback,
                                   gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, callback, user_data);
  GString *request = spw_message_new_request ("history");

  g_task_set_task_data (task, spw_history_range_ref (range),
                        (GDestroyNotify) spw_history_range_unref);
  spw_history_range_write_question (range, request);
  call (self, request, CALL_DEADLINE_S, page_cb, task);
}

gboolean
spw_stream_source_read_page_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

/* For an action and for a refresh. */
static void
outcome_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  g_autoptr (JsonNode) reply = spw_connection_call_finish (result, &error);

  if (reply == NULL)
    g_task_return_error (task, error);
  else
    g_task_return_int (task, spw_message_read_outcome (reply));
}

/* It does not wait for the next attempt to connect. */
static void
spw_stream_source_act (SpwSource *source, const SpwAction *action, GTask *task)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);

  if (self->connection == NULL && self->retry_id != 0)
    {
      disconnect (self);
      connect_cb (self);
    }

  call (self, spw_message_new_action (action), spw_action_kind_get_type (action->kind)->deadline_s,
        outcome_cb, task);
}

static void
spw_stream_source_refresh (SpwSource *source, GTask *task)
{
  call (SPW_STREAM_SOURCE (source), spw_message_new_request ("refresh"), CALL_DEADLINE_S,
        outcome_cb, task);
}

static gboolean
spw_stream_source_can_act (SpwSource *source, SpwActionKind kind)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);

  return !self->has_watcher || !spw_action_kind_get_type (kind)->signals_process ||
         self->state.can_signal;
}

static void
spw_stream_source_start (SpwSource *source, SpwPace pace)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);

  self->pace = pace;
  self->n_failures = 0;
  self->retry_id = g_timeout_add_once (0, connect_cb, self);
}

static void
spw_stream_source_stop (SpwSource *source)
{
  disconnect (SPW_STREAM_SOURCE (source));
  g_clear_handle_id (&SPW_STREAM_SOURCE (source)->loss_id, g_source_remove);
}

static void
spw_stream_source_pace_changed (SpwSource *source)
{
  spw_stream_source_subscribe (SPW_STREAM_SOURCE (source));
}

/* A watcher reads the stored servers by itself, so its subscription has only the named ones. */
static void
spw_stream_source_set_servers (SpwSource *source, SpwServerConfig *config)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);

  if (self->has_watcher)
    return;

  g_clear_pointer (&self->subscription->servers, spw_server_config_unref);
  self->subscription->servers = spw_server_config_ref (config);
  spw_stream_source_subscribe (self);
}

static void
spw_stream_source_finalize (GObject *object)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (object);

  spw_subscription_free (self->subscription);
  spw_fields_clear (spw_session_state_fields, &self->state);
  g_free (self->sysroot);
  g_free (self->trouble);
  if (self->client_fd >= 0)
    close (self->client_fd);
  g_clear_pointer (&self->last, spw_snapshot_unref);

  G_OBJECT_CLASS (spw_stream_source_parent_class)->finalize (object);
}

static guint
create_signal (const char *name)
{
  return g_signal_new (name, SPW_TYPE_STREAM_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                       G_TYPE_NONE, 0);
}

static void
spw_stream_source_class_init (SpwStreamSourceClass *klass)
{
  SpwSourceClass *source_class = SPW_SOURCE_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_stream_source_finalize;
  source_class->start = spw_stream_source_start;
  source_class->stop = spw_stream_source_stop;
  source_class->pace_changed = spw_stream_source_pace_changed;
  source_class->set_servers = spw_stream_source_set_servers;
  source_class->can_act = spw_stream_source_can_act;
  source_class->act = spw_stream_source_act;
  source_class->refresh = spw_stream_source_refresh;

  signals[SIGNAL_VACANT] = create_signal ("vacant");
  signals[SIGNAL_STATE_CHANGED] = create_signal ("state-changed");
  signals[SIGNAL_QUIT] = create_signal ("quit");
  signals[SIGNAL_REMEDY] = g_signal_new ("remedy", SPW_TYPE_STREAM_SOURCE, G_SIGNAL_RUN_LAST, 0,
                                         NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void
spw_stream_source_init (SpwStreamSource *self)
{
  self->client_fd = -1;
  self->last_us = g_get_monotonic_time ();
}

/* Takes @subscription. */
static SpwStreamSource *
create (SpwSubscription *subscription, const char *sysroot)
{
  SpwStreamSource *self = g_object_new (SPW_TYPE_STREAM_SOURCE, NULL);
  SpwSource *source = SPW_SOURCE (self);

  self->subscription = subscription;
  self->sysroot = g_strdup (sysroot);
  spw_source_set_interval (source, DEFAULT_INTERVAL_S);
  if (subscription->launcher.host != NULL)
    spw_source_describe (source, SPW_SOURCE_REMOTE, subscription->launcher.host);
  else
    spw_source_describe (source, sysroot != NULL ? SPW_SOURCE_SYSROOT : SPW_SOURCE_MACHINE,
                         sysroot);

  return self;
}

/* Unless it @insists, the source ends if the first attempt fails. */
SpwSource *
spw_stream_source_new_for_agent (const SpwAgentLauncher *launcher, gboolean insists)
{
  SpwSubscription *subscription = spw_subscription_new (SPW_ROLE_VIEWER);
  SpwStreamSource *self;

  spw_agent_launcher_copy (&subscription->launcher, launcher);
  self = create (subscription, NULL);
  self->insists = insists;

  return SPW_SOURCE (self);
}

/* Takes @subscription. @sysroot is that of the watcher, or NULL for this machine's. */
SpwSource *
spw_stream_source_new_for_watcher (const char *sysroot, SpwSubscription *subscription)
{
  SpwStreamSource *self = create (subscription, sysroot);

  self->has_watcher = TRUE;
  return SPW_SOURCE (self);
}

/* Its interval and its need are filled in from the source's whenever it is sent. */
SpwSubscription *
spw_stream_source_get_subscription (SpwStreamSource *self)
{
  return self->subscription;
}

/* As the watcher last told it. */
const SpwSessionState *
spw_stream_source_get_state (SpwStreamSource *self)
{
  return &self->state;
}

/* For a process that has become the watcher itself, and passes its session's state on. */
void
spw_stream_source_set_state (SpwStreamSource *self, const SpwSessionState *state)
{
  spw_fields_clear (spw_session_state_fields, &self->state);
  spw_fields_init (spw_session_state_fields, &self->state);
  spw_fields_merge (spw_session_state_fields, &self->state, state);
  g_signal_emit (self, signals[SIGNAL_STATE_CHANGED], 0);
}

/* Takes @subscription, which must be about the same machine. */
void
spw_stream_source_set_subscription (SpwStreamSource *self, SpwSubscription *subscription)
{
  spw_subscription_free (self->subscription);
  self->subscription = subscription;
  spw_stream_source_subscribe (self);
}
