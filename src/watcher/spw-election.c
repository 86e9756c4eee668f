/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-election.h"

#include <glib/gi18n.h>

#include "client/protocol/spw-registration.h"
#include "watcher/spw-event.h"

/* How long a watcher waits for the app that has started it. */
#define APP_PATIENCE_MS 10000

struct _SpwElection
{
  SpwStreamSource *source;
  GSettings *settings; /* nullable */
  const SpwClock *clock;
  SpwRegistration *registration; /* of what it asks of the guard; nullable */

  SpwWatcher *watcher; /* NULL while another process is it */
  SpwSession *session; /* the watcher's, for our own subscription; nullable */
  gboolean is_for_app; /* it has no subscription of its own */
  guint timer_id;
};

static void
sampled_cb (SpwElection *self)
{
  SpwMonitor *monitor = spw_session_get_monitor (self->session);

  spw_source_emit_snapshot (SPW_SOURCE (self->source), spw_monitor_get_snapshot (monitor),
                            spw_monitor_get_verdict (monitor));
}

static void
event_cb (SpwElection *self, const SpwEvent *event)
{
  if (event->remedy != NULL)
    g_signal_emit_by_name (self->source, "remedy", event->remedy);
}

static void
state_changed_cb (SpwElection *self)
{
  spw_stream_source_set_state (self->source, spw_session_get_state (self->session));
}

static void
alert_failed_cb (SpwElection *self, const char *sentence)
{
  spw_source_emit_warning (SPW_SOURCE (self->source), sentence);
}

static void
resign (SpwElection *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (self->watcher != NULL)
    spw_watcher_close (self->watcher);
  g_clear_object (&self->watcher);
  self->session = NULL;
}

/* Quits a process that watches only for the desktop. */
static void
desktop_ended_cb (SpwElection *self)
{
  if (spw_stream_source_get_subscription (self->source)->role == SPW_ROLE_BACKGROUND)
    g_signal_emit_by_name (self->source, "quit");
}

/* Becomes a client of the watcher that has taken over. One that an app started goes on only if the
 * app has left it in the background. */
static void
displaced_cb (SpwElection *self)
{
  SpwSubscription *background =
      self->is_for_app ? spw_watcher_copy_background (self->watcher) : NULL;

  resign (self);
  if (self->is_for_app && background == NULL)
    {
      desktop_ended_cb (self);
      return;
    }

  if (background != NULL)
    spw_stream_source_set_subscription (self->source, background);
  self->is_for_app = FALSE;
  spw_source_start (SPW_SOURCE (self->source), SPW_PACE_STEADY);
}

/* Takes @listener, which is nullable. */
static void
start_watcher (SpwElection *self, SpwSocket *listener)
{
  self->watcher = spw_watcher_new (listener, spw_source_get_sysroot (SPW_SOURCE (self->source)),
                                   self->settings, self->clock);
  g_signal_connect_swapped (self->watcher, "displaced", G_CALLBACK (displaced_cb), self);
  g_signal_connect_swapped (self->watcher, "desktop-ended", G_CALLBACK (desktop_ended_cb), self);
}

static void
subscribe (SpwElection *self)
{
  SpwSubscription *subscription = spw_stream_source_get_subscription (self->source);
  SpwSession *session;

  subscription->detail = spw_source_get_detail (SPW_SOURCE (self->source));
  session = spw_watcher_subscribe (self->watcher, subscription);
  if (subscription->role != SPW_ROLE_SERVE)
    return;

  self->session = session;
  spw_watcher_offer_on_bus (self->watcher);
  g_signal_connect_swapped (session, "sampled", G_CALLBACK (sampled_cb), self);
  g_signal_connect_swapped (session, "event", G_CALLBACK (event_cb), self);
  g_signal_connect_swapped (session, "state-changed", G_CALLBACK (state_changed_cb), self);
  g_signal_connect_swapped (session, "alert-failed", G_CALLBACK (alert_failed_cb), self);
}

static char *
describe_failure (const GError *error)
{
  /* Translators: %s is a path and what is wrong with it */
  return g_strdup_printf (
      _ ("No other program can reach this watcher, since its socket cannot be made (%s)."),
      error->message);
}

/* Makes what this process asks of the guard outlast its connection. It is done anew for each
 * watcher that it becomes, since the folder may have been deleted with the socket. */
static void
register_request (SpwElection *self)
{
  SpwSubscription request = *spw_stream_source_get_subscription (self->source);
  g_autofree char *folder =
      spw_socket_get_registry (spw_source_get_sysroot (SPW_SOURCE (self->source)));

  g_clear_pointer (&self->registration, spw_registration_free);
  request.interval_s = request.lasting_interval_s;
  request.detail = SPW_DETAIL_ALERTS;
  if (spw_subscription_asks_for_guard (&request) || request.protected_names != NULL)
    self->registration = spw_registration_new (folder, &request);
}

/* Tries to become the watcher. If another process is quicker, the source finds it at its next
 * attempt. If no socket can be made, the machine is watched all the same. */
static void
vacant_cb (SpwElection *self)
{
  g_autoptr (GError) error = NULL;
  SpwSocket *listener =
      spw_socket_listen (spw_source_get_sysroot (SPW_SOURCE (self->source)), &error);
  g_autofree char *sentence = NULL;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE))
    return;

  if (listener == NULL)
    {
      sentence = describe_failure (error);
      spw_source_emit_warning (SPW_SOURCE (self->source), sentence);
    }

  spw_source_stop (SPW_SOURCE (self->source));
  register_request (self);
  start_watcher (self, listener);
  subscribe (self);
}

static void
app_is_late_cb (gpointer user_data)
{
  SpwElection *self = user_data;

  self->timer_id = 0;
  if (!spw_watcher_has_desktop (self->watcher))
    desktop_ended_cb (self);
}

/* In place of starting the source: becomes the watcher for an app that is about to connect. The
 * source ends if another process is the watcher already. */
void
spw_election_stand_for_app (SpwElection *self)
{
  g_autoptr (GError) error = NULL;
  SpwSocket *listener =
      spw_socket_listen (spw_source_get_sysroot (SPW_SOURCE (self->source)), &error);
  g_autofree char *sentence = NULL;

  if (listener != NULL)
    {
      self->is_for_app = TRUE;
      self->timer_id = g_timeout_add_once (APP_PATIENCE_MS, app_is_late_cb, self);
      start_watcher (self, listener);
      return;
    }

  if (error->code != G_IO_ERROR_ADDRESS_IN_USE)
    {
      sentence = describe_failure (error);
      spw_source_emit_warning (SPW_SOURCE (self->source), sentence);
    }
  spw_source_emit_ended (SPW_SOURCE (self->source), NULL);
}

/* Stores what a dry run would have done, if this process is the one that writes the history. */
void
spw_election_record_remedy (SpwElection *self, const SpwRemedy *remedy)
{
  if (self->session != NULL)
    spw_history_record_remedy (spw_session_get_history (self->session), remedy);
}

/* @source leads to the watcher, and the caller starts it. The other two are nullable. All must
 * outlive the election. */
SpwElection *
spw_election_new (SpwStreamSource *source, GSettings *settings, const SpwClock *clock)
{
  SpwElection *self = g_new (SpwElection, 1);

  *self = (SpwElection){ .source = source, .settings = settings, .clock = clock };
  g_signal_connect_swapped (source, "vacant", G_CALLBACK (vacant_cb), self);
  register_request (self);
  return self;
}

void
spw_election_free (SpwElection *self)
{
  g_clear_pointer (&self->registration, spw_registration_free);
  resign (self);
  g_signal_handlers_disconnect_by_data (self->source, self);
  g_free (self);
}
