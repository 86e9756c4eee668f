/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-stream-source.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "client/remote/spw-agent-connection.h"
#include "client/remote/spw-agent-protocol.h"

#define DEFAULT_INTERVAL_S 1.0
#define QUICK_INTERVAL_S 0.25

/* ssh may be asking for a password, and a vendor's library can be slow to start. */
#define LOGIN_PATIENCE_S 60
#define HOST_PATIENCE_S 10
#define SILENCE_PATIENCE_S 8

#define MAX_RETRY_S 60
#define RETRY_AFTER_REFUSAL_S 600

/* A child that gives a sample and dies must not be started again each second. */
#define SAMPLES_TO_BE_TRUSTED 5

struct _SpwStreamSource
{
  SpwSource parent_instance;

  SpwAgentLauncher launcher;
  gboolean insists;
  SpwServerConfig *servers; /* nullable */
  SpwPace pace;
  SpwAgentConnection *connection; /* NULL between attempts */
  guint n_samples;                /* from it */
  guint n_failures;
  guint timer_id; /* for its silence, or for the next attempt */

  SpwSnapshot *last; /* nullable */
  gint64 last_us;
  char *trouble; /* NULL while it is connected */
  guint loss_id;
};

G_DEFINE_FINAL_TYPE (SpwStreamSource, spw_stream_source, SPW_TYPE_SOURCE)

static void connect_agent (gpointer user_data);

static double
get_interval (SpwStreamSource *self)
{
  return self->pace == SPW_PACE_QUICK ? QUICK_INTERVAL_S
                                      : spw_source_get_period (SPW_SOURCE (self));
}

static void
set_timer (SpwStreamSource *self, double wait_s, GSourceOnceFunc callback)
{
  g_clear_handle_id (&self->timer_id, spw_loop_remove);
  self->timer_id = spw_loop_add_timeout_once ((guint) (wait_s * 1000), callback, self);
}

static void
silence_cb (gpointer user_data)
{
  SpwStreamSource *self = user_data;
  g_autoptr (SpwAgentConnection) connection = g_object_ref (self->connection);

  self->timer_id = 0;
  spw_agent_connection_abort (connection, _ ("it does not answer"));
}

static void
expect_sample (SpwStreamSource *self)
{
  double patience_s = self->launcher.host != NULL ? LOGIN_PATIENCE_S : HOST_PATIENCE_S;

  set_timer (self, self->n_samples > 0 ? 2 * get_interval (self) + SILENCE_PATIENCE_S : patience_s,
             silence_cb);
}

/* Old figures must not pass for new ones. */
static gboolean
emit_loss (gpointer user_data)
{
  SpwStreamSource *self = user_data;
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new ();

  snapshot->time = g_date_time_new_now_utc ();
  snapshot->interval_s = get_interval (self);
  snapshot->boottime_s = (self->last != NULL ? self->last->boottime_s : 0) +
                         (double) (g_get_monotonic_time () - self->last_us) / G_USEC_PER_SEC;
  for (guint i = 0; self->last != NULL && i < self->last->devices->len; i++)
    {
      const SpwDeviceSample *before = g_ptr_array_index (self->last->devices, i);
      SpwDeviceSample *device = spw_device_sample_new ();

      device->id = g_strdup (before->id);
      device->name = g_strdup (before->name);
      device->integrated = before->integrated;
      device->state = SPW_STATE_LOST;
      g_ptr_array_add (snapshot->devices, device);
    }

  spw_snapshot_add_problem (snapshot, SPW_PROBLEM_CONNECTION, NULL, NULL, self->trouble);
  spw_snapshot_seal (snapshot);
  spw_source_emit_snapshot (SPW_SOURCE (self), snapshot);
  return G_SOURCE_CONTINUE;
}

static void
drop_agent (SpwStreamSource *self)
{
  g_clear_handle_id (&self->timer_id, spw_loop_remove);
  if (self->connection != NULL)
    spw_agent_connection_stop (self->connection);
  g_clear_object (&self->connection);
}

static void
ended_cb (SpwStreamSource *self, int status, const char *complaint)
{
  g_free (self->trouble);
  self->trouble = spw_agent_launcher_explain (&self->launcher, status, complaint);
  drop_agent (self);
  if (!self->insists && (self->last == NULL || self->pace == SPW_PACE_QUICK))
    {
      g_autoptr (GError) error =
          g_error_new_literal (G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, self->trouble);

      spw_source_emit_ended (SPW_SOURCE (self), error);
      return;
    }

  set_timer (self,
             spw_agent_launcher_was_refused (complaint)
                 ? RETRY_AFTER_REFUSAL_S
                 : MIN (exp2 (self->n_failures), MAX_RETRY_S),
             connect_agent);
  self->n_failures++;
  if (self->loss_id != 0)
    return;

  self->loss_id = spw_loop_add_timeout ((guint) (get_interval (self) * 1000), emit_loss, self);
  emit_loss (self);
}

static void
snapshot_cb (SpwStreamSource *self, SpwSnapshot *snapshot)
{
  if (++self->n_samples >= SAMPLES_TO_BE_TRUSTED)
    self->n_failures = 0;

  g_clear_pointer (&self->trouble, g_free);
  g_clear_handle_id (&self->loss_id, spw_loop_remove);
  g_clear_pointer (&self->last, spw_snapshot_unref);
  self->last = spw_snapshot_ref (snapshot);
  self->last_us = g_get_monotonic_time ();
  expect_sample (self);

  /* A first sample has no rates. */
  if (self->pace == SPW_PACE_STEADY || self->n_samples > 1)
    spw_source_emit_snapshot (SPW_SOURCE (self), snapshot);
}

static void
send_request (SpwStreamSource *self, const SpwServerConfig *servers)
{
  g_autofree char *request = spw_agent_request_format (
      get_interval (self), spw_source_get_need (SPW_SOURCE (self)), servers);

  if (self->connection == NULL)
    return;

  spw_agent_connection_send (self->connection, request);
  expect_sample (self);
}

static void
connect_agent (gpointer user_data)
{
  SpwStreamSource *self = user_data;
  g_autoptr (GError) error = NULL;

  self->timer_id = 0;
  self->n_samples = 0;
  self->connection = spw_agent_connection_new (&self->launcher, &error);
  if (self->connection == NULL)
    {
      ended_cb (self, -1, error->message);
      return;
    }

  g_signal_connect_object (self->connection, "snapshot", G_CALLBACK (snapshot_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->connection, "ended", G_CALLBACK (ended_cb), self,
                           G_CONNECT_SWAPPED);
  send_request (self, self->servers);
}

static void
spw_stream_source_start (SpwSource *source, SpwPace pace)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);

  self->pace = pace;
  self->n_failures = 0;
  set_timer (self, 0, connect_agent);
}

static void
spw_stream_source_stop (SpwSource *source)
{
  drop_agent (SPW_STREAM_SOURCE (source));
  g_clear_handle_id (&SPW_STREAM_SOURCE (source)->loss_id, spw_loop_remove);
}

static void
spw_stream_source_pace_changed (SpwSource *source)
{
  send_request (SPW_STREAM_SOURCE (source), NULL);
}

static void
spw_stream_source_set_servers (SpwSource *source, SpwServerConfig *config)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);

  g_clear_pointer (&self->servers, spw_server_config_unref);
  self->servers = spw_server_config_ref (config);
  send_request (self, config);
}

static gboolean
spw_stream_source_can_act (SpwSource *source, SpwActionKind kind)
{
  return TRUE;
}

/* The open connection goes first, since a machine that thrashes cannot start a process. */
static void
spw_stream_source_act (SpwSource *source, const SpwAction *action, GTask *task)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (source);
  guint deadline_s = LOGIN_PATIENCE_S + spw_action_kind_get_type (action->kind)->deadline_s;
  g_autofree char *request = NULL;

  if (self->connection != NULL && spw_agent_connection_act (self->connection, action, task))
    return;

  request = spw_agent_request_format_action (action, SPW_UNKNOWN, self->servers);
  spw_agent_launcher_act (&self->launcher, request, deadline_s, task);
}

static void
spw_stream_source_finalize (GObject *object)
{
  SpwStreamSource *self = SPW_STREAM_SOURCE (object);

  g_free (self->launcher.host);
  g_free (self->launcher.command);
  g_free (self->trouble);
  g_clear_pointer (&self->servers, spw_server_config_unref);
  g_clear_pointer (&self->last, spw_snapshot_unref);

  G_OBJECT_CLASS (spw_stream_source_parent_class)->finalize (object);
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
}

static void
spw_stream_source_init (SpwStreamSource *self)
{
  self->last_us = g_get_monotonic_time ();
  spw_source_set_interval (SPW_SOURCE (self), DEFAULT_INTERVAL_S);
}

/* The arguments are as in SpwAgentLauncher. Unless it @insists, the source ends if the first
 * attempt fails.
 */
SpwSource *
spw_stream_source_new (const char *host, const char *command, gboolean insists)
{
  SpwStreamSource *self = g_object_new (SPW_TYPE_STREAM_SOURCE, NULL);

  self->launcher = (SpwAgentLauncher){ g_strdup (host), g_strdup (command) };
  self->insists = insists;
  spw_source_describe (SPW_SOURCE (self), host != NULL ? SPW_SOURCE_REMOTE : SPW_SOURCE_MACHINE,
                       host);
  return SPW_SOURCE (self);
}
