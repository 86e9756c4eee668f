/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-session-host.h"

#include <stdlib.h>

#include "app/spw-display-loss.h"
#include "base/platform/spw-loop-thread.h"
#include "base/platform/spw-loop.h"
#include "settings/spw-settings.h"
#include "watcher/dbus/spw-bus-service.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/desktop/spw-notifier.h"

/* How long the main thread gets to quit after a signal. It may hang with the display. */
#define QUIT_PATIENCE_MS 3000

#define NOTIFIER_KEY "spw-notifier"

/* It lasts as long as the program, so that a signal is answered up to the last moment. */
struct _SpwSessionHost
{
  GApplication *application; /* this and the next are the main thread's */
  GSettings *settings;
  GDBusConnection *connection; /* nullable */
  SpwLoopThread *thread;

  /* These are the thread's. */
  GPtrArray *sessions; /* of SpwSession */
  SpwBusService *bus;  /* NULL without a connection */
};

/* Closes @session and takes its notifications down, since nobody would later. */
static void
retire_cb (SpwSession *session, gpointer data)
{
  SpwSessionHost *self = data;

  g_object_set_data (G_OBJECT (session), NOTIFIER_KEY, NULL);
  spw_session_close (session);
  if (!spw_source_is_live (spw_session_get_source (session)))
    return;

  if (self->bus != NULL)
    spw_bus_service_remove (self->bus, session);
  g_ptr_array_remove (self->sessions, session);
}

static void
retire_all_cb (gpointer data)
{
  SpwSessionHost *self = data;

  while (self->sessions->len > 0)
    retire_cb (self->sessions->pdata[0], self);
}

/* Ends all live sessions, and waits for that. Any thread may call it, any number of times. */
void
spw_session_host_stop (SpwSessionHost *self)
{
  spw_loop_call (spw_loop_thread_get_context (self->thread), retire_all_cb, self);
}

static void
display_lost_cb (gpointer data)
{
  SpwSessionHost *self = data;

  spw_session_host_stop (self);
  if (self->connection != NULL)
    g_dbus_connection_flush_sync (self->connection, NULL, NULL);
}

static void
quit_cb (gpointer data)
{
  g_application_quit (((SpwSessionHost *) data)->application);
}

static void
give_up_cb (gpointer user_data)
{
  _Exit (EXIT_SUCCESS);
}

static gboolean
signal_cb (gpointer self)
{
  retire_all_cb (self);
  g_idle_add_once (quit_cb, self);
  spw_loop_add_timeout_once (QUIT_PATIENCE_MS, give_up_cb, NULL);

  return G_SOURCE_CONTINUE;
}

static void
mute_cb (gpointer self)
{
  spw_settings_set_muted (((SpwSessionHost *) self)->settings, TRUE);
}

static void
unmute_cb (gpointer self)
{
  spw_settings_set_muted (((SpwSessionHost *) self)->settings, FALSE);
}

static void
mute_asked_cb (SpwSessionHost *self, gboolean muted)
{
  g_idle_add_once (muted ? mute_cb : unmute_cb, self);
}

static void
set_up_cb (gpointer data)
{
  SpwSessionHost *self = data;

  spw_loop_add_stop_signals (signal_cb, self);
  if (self->connection == NULL)
    return;

  spw_notifications_start (self->connection);
  self->bus = spw_bus_service_new (self->connection);
  g_signal_connect_swapped (self->bus, "mute", G_CALLBACK (mute_asked_cb), self);
}

/* Both arguments must last as long as the program's main loop runs. */
SpwSessionHost *
spw_session_host_new (GApplication *application, GSettings *settings)
{
  SpwSessionHost *self = g_new0 (SpwSessionHost, 1);

  self->application = application;
  self->settings = settings;
  g_set_object (&self->connection, g_application_get_dbus_connection (application));
  self->sessions = g_ptr_array_new_with_free_func (g_object_unref);
  self->thread = spw_loop_thread_new ("spw-sessions");
  spw_loop_call (spw_loop_thread_get_context (self->thread), set_up_cb, self);
  spw_display_loss_watch (display_lost_cb, self);

  return self;
}

/* A recording notifies of nothing, since its alerts are long past. The demo does. */
static void
start_cb (SpwSession *session, gpointer data)
{
  SpwSessionHost *self = data;
  SpwSource *source = spw_session_get_source (session);

  if (spw_source_get_kind (source) != SPW_SOURCE_RECORDING)
    g_object_set_data_full (G_OBJECT (session), NOTIFIER_KEY, spw_notifier_new (session),
                            g_object_unref);
  if (spw_source_is_live (source))
    g_ptr_array_add (self->sessions, g_object_ref (session));
  if (spw_source_is_live (source) && self->bus != NULL)
    spw_bus_service_add (self->bus, session);

  spw_session_start (session, SPW_PACE_STEADY);
}

/* Starts a session for @source. A recording protects nothing, so it plays on the main thread. */
SpwSessionProxy *
spw_session_host_open (SpwSessionHost *self, SpwSource *source, const SpwOptions *options)
{
  GMainContext *context =
      spw_source_is_live (source) ? spw_loop_thread_get_context (self->thread) : NULL;
  SpwSessionProxy *proxy = spw_session_proxy_new (context, source, self->settings, options);

  spw_session_proxy_call (proxy, start_cb, self);
  return proxy;
}

void
spw_session_host_close (SpwSessionHost *self, SpwSessionProxy *proxy)
{
  spw_session_proxy_call (proxy, retire_cb, self);
  spw_session_proxy_close (proxy);
}
