/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-watcher.h"

#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/platform/spw-session-bus.h"
#include "settings/spw-settings.h"
#include "watcher/dbus/spw-bus-service.h"
#include "watcher/desktop/spw-desktop.h"
#include "watcher/spw-peer.h"
#include "watcher/spw-registry.h"

/* More than any desktop and its status bars have, and far from the limit on descriptors. */
#define MAX_PEERS 128

#define SUCCESSOR_PATIENCE_US (2 * G_TIME_SPAN_SECOND)

struct _SpwWatcher
{
  GObject parent_instance;

  SpwSocket *listener; /* NULL if no socket could be made */
  guint accept_id;
  char *sysroot;
  GSettings *settings; /* nullable */
  const SpwClock *clock;

  GPtrArray *sessions;
  SpwWatchlist *watchlist; /* their monitors */
  GHashTable *registries;  /* each session → its SpwRegistry */
  GPtrArray *peers;
  GHashTable *standing; /* SpwSubscription → its session: those that have no connection */
  GStrv hosts;          /* the watched hosts that have been given one */
  guint tidy_id;

  SpwDesktop *desktop; /* nullable, as are the next two */
  SpwBusService *bus;
  char *bus_address;
  GCancellable *cancellable; /* cancelled once it is closed */
};

static guint displaced_signal;
static guint desktop_ended_signal;

G_DEFINE_FINAL_TYPE (SpwWatcher, spw_watcher, G_TYPE_OBJECT)

static void tidy_soon (SpwWatcher *self);

static gboolean
is_displaced (SpwWatcher *self)
{
  return self->listener != NULL && !spw_socket_is_current (self->listener);
}

static gboolean
drop_dead_registrations (SpwWatcher *self)
{
  gboolean has_dropped = FALSE;

  for (guint i = 0; i < self->sessions->len; i++)
    has_dropped |=
        spw_registry_drop_dead (g_hash_table_lookup (self->registries, self->sessions->pdata[i]));

  return has_dropped;
}

/* Runs before anything else is done with a sample. It drops the sample if the socket has been taken
 * over, so that a watcher that was stopped does not act beside its successor. */
static void
before_sample_cb (SpwWatcher *self, SpwSnapshot *snapshot, SpwVerdict *verdict, SpwSource *source)
{
  gboolean drops_sample = is_displaced (self);

  if (drops_sample)
    g_signal_stop_emission_by_name (source, "snapshot");
  if (drops_sample || drop_dead_registrations (self))
    tidy_soon (self);
}

static const char *
get_host (SpwSession *session)
{
  return spw_source_get_host (spw_session_get_source (session));
}

static SpwSession *
open_session (SpwWatcher *self, const SpwSubscription *client)
{
  g_autoptr (SpwSource) source =
      spw_source_new_live (self->sysroot, &client->launcher, self->clock);
  g_autofree char *hash =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, spw_source_get_key (source), -1);
  g_autofree char *path = self->listener != NULL
                              ? g_strdup_printf ("%s.episodes-%.12s", self->listener->path, hash)
                              : NULL;
  SpwSessionOptions options = { .kind = SPW_SESSION_WATCHER,
                                .continues = self->listener != NULL && self->listener->is_takeover,
                                .episodes_path = path };
  g_autoptr (SpwMonitor) monitor = NULL;
  g_autofree char *folder = spw_socket_get_registry (self->sysroot);
  SpwRegistry *registry;
  SpwSession *session;

  g_signal_connect_object (source, "snapshot", G_CALLBACK (before_sample_cb), self,
                           G_CONNECT_SWAPPED);
  monitor = spw_monitor_new (source, self->settings);
  session = spw_session_new (monitor, &options);
  g_ptr_array_add (self->sessions, session);
  spw_watchlist_add (self->watchlist, monitor);

  registry = spw_registry_new (folder, session);
  g_hash_table_insert (self->registries, session, registry);
  spw_registry_add_new (registry);

  return session;
}

/* Returns the session of the client's machine. It opens one for any client but a viewer. */
static SpwSession *
find_session_cb (const SpwSubscription *client, gpointer user_data)
{
  SpwWatcher *self = user_data;
  g_autofree char *audience = spw_subscription_get_own_audience ();

  if (client->audience != NULL && !g_str_equal (client->audience, audience))
    return NULL;

  for (guint i = 0; i < self->sessions->len; i++)
    if (g_strcmp0 (get_host (self->sessions->pdata[i]), client->launcher.host) == 0)
      return self->sessions->pdata[i];

  return client->role != SPW_ROLE_VIEWER ? open_session (self, client) : NULL;
}

/* Ends the standing subscriptions of @session that have the roles from @least to @most. */
static void
drop_standing (SpwWatcher *self, SpwSession *session, SpwRole least, SpwRole most)
{
  SpwSubscription *subscription;
  GHashTableIter iter;
  SpwSession *own;

  g_hash_table_iter_init (&iter, self->standing);
  while (g_hash_table_iter_next (&iter, (gpointer *) &subscription, (gpointer *) &own))
    if (own == session && subscription->role >= least && subscription->role <= most)
      {
        spw_session_resubscribe (own, subscription, NULL);
        g_hash_table_iter_remove (&iter);
      }
}

/* Takes @subscription, which goes on without a connection or a window. It may have been made
 * already. */
static void
add_standing (SpwWatcher *self, SpwSession *session, SpwSubscription *subscription)
{
  subscription->interval_s = subscription->lasting_interval_s;
  subscription->has_window = FALSE;
  if (subscription->role >= SPW_ROLE_APP)
    subscription->detail = SPW_DETAIL_ALERTS;
  if (subscription->stays)
    subscription->role = SPW_ROLE_BACKGROUND;

  g_hash_table_insert (self->standing, subscription, session);
  spw_session_resubscribe (session, subscription, subscription);
}

/* Nullable. */
static const SpwSubscription *
find_standing (SpwWatcher *self, const char *host, SpwRole least)
{
  const SpwSubscription *subscription;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->standing);
  while (g_hash_table_iter_next (&iter, (gpointer *) &subscription, NULL))
    if (subscription->role >= least && g_strcmp0 (subscription->launcher.host, host) == 0)
      return subscription;

  return NULL;
}

/* Starts and stops watching hosts as the setting watched-hosts says, while there is a desktop. */
static void
follow_hosts (SpwWatcher *self)
{
  g_auto (GStrv) before = g_steal_pointer (&self->hosts);

  if (self->desktop == NULL || self->settings == NULL)
    return;

  self->hosts = g_settings_get_strv (self->settings, "watched-hosts");
  for (guint i = 0; before != NULL && i < self->sessions->len; i++)
    {
      const char *host = get_host (self->sessions->pdata[i]);

      if (host != NULL && g_strv_contains ((const char *const *) before, host) &&
          !g_strv_contains ((const char *const *) self->hosts, host))
        drop_standing (self, self->sessions->pdata[i], SPW_ROLE_APP, SPW_ROLE_BACKGROUND);
    }

  for (guint i = 0; self->hosts[i] != NULL; i++)
    {
      SpwSubscription *subscription;

      if (find_standing (self, self->hosts[i], SPW_ROLE_BACKGROUND) != NULL ||
          !spw_agent_launcher_check_host (self->hosts[i], NULL))
        continue;

      subscription = spw_options_to_subscription (&(SpwOptions){ .connect = self->hosts[i] },
                                                  SPW_ROLE_BACKGROUND);
      g_strfreev (subscription->launcher.environment);
      subscription->launcher.environment = g_strdupv (spw_desktop_get_environment (self->desktop));
      add_standing (self, find_session_cb (subscription, self), subscription);
    }
}

static void
close_peer (SpwWatcher *self, SpwPeer *peer)
{
  spw_peer_close (peer);
  g_ptr_array_remove (self->peers, peer);
}

/* Returns a SpwSubscription for each client that wants a desktop, the connected ones first. */
static GPtrArray *
list_desktop_clients (SpwWatcher *self)
{
  GPtrArray *clients = g_ptr_array_new ();
  const SpwSubscription *client;
  GHashTableIter iter;

  for (guint i = 0; i < self->peers->len; i++)
    if ((client = spw_peer_get_subscription (self->peers->pdata[i])) != NULL &&
        client->role >= SPW_ROLE_APP)
      g_ptr_array_add (clients, (gpointer) client);

  g_hash_table_iter_init (&iter, self->standing);
  while (g_hash_table_iter_next (&iter, (gpointer *) &client, NULL))
    if (client->role >= SPW_ROLE_APP)
      g_ptr_array_add (clients, (gpointer) client);

  return clients;
}

static gboolean
is_on_desktop (SpwWatcher *self, const SpwSubscription *client)
{
  return spw_desktop_is_on_bus (self->desktop, client->bus_address);
}

/* Ends the subscription of a @client that wants a desktop, and has its app quit. */
static void
dismiss (SpwWatcher *self, SpwSubscription *client)
{
  SpwSession *session = g_hash_table_lookup (self->standing, client);

  if (session != NULL)
    {
      spw_session_resubscribe (session, client, NULL);
      g_hash_table_remove (self->standing, client);
      return;
    }

  for (guint i = 0; i < self->peers->len; i++)
    if (spw_peer_get_subscription (self->peers->pdata[i]) == client)
      {
        spw_peer_send (self->peers->pdata[i], g_string_new ("{\"quit\":true"));
        close_peer (self, self->peers->pdata[i]);
        return;
      }
}

/* Ends all watching for the desktop, since the user has quit. A `serve` goes on. */
static void
quit_cb (gpointer user_data)
{
  SpwWatcher *self = user_data;
  g_autoptr (GPtrArray) clients = list_desktop_clients (self);

  for (guint i = 0; i < clients->len; i++)
    dismiss (self, clients->pdata[i]);
  tidy_soon (self);
}

/* Ends the watching for the login whose bus has closed. That for another login goes on. */
static void
logged_out_cb (gpointer user_data)
{
  SpwWatcher *self = user_data;
  g_autoptr (GPtrArray) clients = list_desktop_clients (self);

  for (guint i = 0; i < clients->len; i++)
    {
      SpwSubscription *client = g_ptr_array_index (clients, i);

      /* A watched host has no bus, and is added again if the desktop moves. */
      if (client->bus_address == NULL || is_on_desktop (self, client))
        dismiss (self, client);
    }
  tidy_soon (self);
}

/* Moves notifications and the tray to the bus that the newest app names. */
static void
join_desktop (SpwWatcher *self, const SpwSubscription *client)
{
  if (client->role < SPW_ROLE_APP || (self->desktop != NULL && client->bus_address == NULL))
    return;

  if (self->desktop != NULL && !is_on_desktop (self, client))
    g_clear_pointer (&self->desktop, spw_desktop_free);
  if (self->desktop == NULL)
    self->desktop = spw_desktop_new (&(SpwDesktopOptions){
        .bus_address = client->bus_address,
        .offers_monitor = g_strcmp0 (client->bus_address, self->bus_address) != 0,
        .settings = self->settings,
        .watchlist = self->watchlist,
        .quit = quit_cb,
        .logged_out = logged_out_cb,
        .user_data = self });

  spw_desktop_set_environment (self->desktop, client->launcher.environment);
  follow_hosts (self);
}

/* Drops what an app that crashed has left behind once a new window opens, so that closing that ends
 * the watching. */
static void
subscribed_cb (SpwPeer *peer, gpointer user_data)
{
  SpwWatcher *self = user_data;
  const SpwSubscription *client = spw_peer_get_subscription (peer);

  if (client->role == SPW_ROLE_SERVE)
    spw_registry_add_new (g_hash_table_lookup (self->registries, spw_peer_get_session (peer)));
  if (client->has_window)
    drop_standing (self, spw_peer_get_session (peer), SPW_ROLE_APP, SPW_ROLE_APP);
  join_desktop (self, client);
  tidy_soon (self);
}

/* Closes a peer. The subscription of an app that left without a goodbye stays in force: it has
 * crashed, hangs, or wants the watching to go on. */
static void
gone_cb (SpwPeer *peer, gboolean has_left, gpointer user_data)
{
  SpwWatcher *self = user_data;
  const SpwSubscription *client = spw_peer_get_subscription (peer);

  if (client != NULL && client->role == SPW_ROLE_APP && !has_left &&
      find_standing (self, client->launcher.host,
                     client->stays ? SPW_ROLE_BACKGROUND : SPW_ROLE_APP) == NULL)
    add_standing (self, spw_peer_get_session (peer), spw_peer_steal_subscription (peer));

  close_peer (self, peer);
  tidy_soon (self);
}

static gboolean
accept_cb (int listener_fd, GIOCondition condition, gpointer user_data)
{
  static const SpwPeerCallbacks callbacks = {
    .find_session = find_session_cb, .gone = gone_cb, .subscribed = subscribed_cb, .quit = quit_cb
  };
  SpwWatcher *self = user_data;
  int fd = accept4 (listener_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

  if (fd < 0)
    return G_SOURCE_CONTINUE;

  if (self->peers->len < MAX_PEERS && spw_socket_is_own_user (fd))
    g_ptr_array_add (self->peers, spw_peer_new_for_socket (fd, &callbacks, self));
  close (fd);

  return G_SOURCE_CONTINUE;
}

/* Closes a session, after taking its notifications down. */
static void
close_session (SpwWatcher *self, guint index, gboolean has_successor)
{
  SpwSession *session = g_ptr_array_index (self->sessions, index);

  if (self->desktop != NULL)
    spw_desktop_remove_session (self->desktop, session);
  spw_watchlist_remove (self->watchlist, spw_session_get_monitor (session));
  spw_session_close (session, has_successor);
}

static void
forget_session (SpwWatcher *self, guint index)
{
  SpwSession *session = g_ptr_array_index (self->sessions, index);

  for (guint i = self->peers->len; i > 0; i--)
    if (spw_peer_get_session (self->peers->pdata[i - 1]) == session)
      close_peer (self, self->peers->pdata[i - 1]);

  drop_standing (self, session, SPW_ROLE_VIEWER, SPW_ROLE_BACKGROUND);
  g_hash_table_remove (self->registries, session);
  g_ptr_array_remove_index (self->sessions, index);
}

/* Goes back to an earlier app's bus once no client names the present one. */
static void
leave_deserted_bus (SpwWatcher *self)
{
  g_autoptr (GPtrArray) clients = list_desktop_clients (self);
  const SpwSubscription *other = NULL;

  for (guint i = 0; i < clients->len; i++)
    {
      const SpwSubscription *client = g_ptr_array_index (clients, i);

      if (client->bus_address == NULL)
        continue;
      if (is_on_desktop (self, client))
        return;
      other = client;
    }

  if (other != NULL)
    join_desktop (self, other);
}

static void
update_desktop (SpwWatcher *self)
{
  gboolean is_wanted = FALSE, has_window = FALSE, stays = FALSE;

  for (guint i = 0; i < self->sessions->len; i++)
    {
      SpwSession *session = g_ptr_array_index (self->sessions, i);

      is_wanted |= spw_session_has_role (session, SPW_ROLE_APP);
      has_window |= spw_session_has_window (session, FALSE);
      stays |= spw_session_get_state (session)->stays ||
               find_standing (self, get_host (session), SPW_ROLE_APP) != NULL;
    }

  if (!is_wanted)
    {
      g_clear_pointer (&self->desktop, spw_desktop_free);
      g_signal_emit (self, desktop_ended_signal, 0);
      return;
    }

  leave_deserted_bus (self);
  for (guint i = 0; i < self->sessions->len; i++)
    spw_desktop_add_session (self->desktop, self->sessions->pdata[i]);
  if (stays && !has_window)
    spw_desktop_enter_background (self->desktop);
}

/* Closes what nobody wants any more. It runs from the main loop, since a client can go in the
 * middle of a session's signal. */
static void
tidy_cb (gpointer user_data)
{
  g_autoptr (SpwWatcher) self = g_object_ref (user_data);

  self->tidy_id = 0;
  if (is_displaced (self))
    {
      g_signal_emit (self, displaced_signal, 0);
      return;
    }

  drop_dead_registrations (self);
  for (guint i = self->sessions->len; i > 0; i--)
    if (!spw_session_has_role (self->sessions->pdata[i - 1], SPW_ROLE_SERVE))
      {
        close_session (self, i - 1, FALSE);
        forget_session (self, i - 1);
      }

  if (self->desktop != NULL)
    update_desktop (self);
}

static void
tidy_soon (SpwWatcher *self)
{
  if (self->tidy_id == 0 && !g_cancellable_is_cancelled (self->cancellable))
    self->tidy_id = g_timeout_add_once (0, tidy_cb, self);
}

static void
hosts_changed_cb (SpwWatcher *self)
{
  follow_hosts (self);
  tidy_soon (self);
}

/* Adds a copy of the subscription of the process that the watcher runs in. */
SpwSession *
spw_watcher_subscribe (SpwWatcher *self, const SpwSubscription *subscription)
{
  SpwSubscription *copy = spw_subscription_copy (subscription);
  SpwSession *session;

  g_return_val_if_fail (copy->role != SPW_ROLE_VIEWER, NULL);

  copy->is_own = TRUE;
  session = find_session_cb (copy, self);
  add_standing (self, session, copy);
  join_desktop (self, copy);
  tidy_soon (self);

  return session;
}

/* Returns what it watches for the desktop with no app, as a subscription for another watcher. */
SpwSubscription *
spw_watcher_copy_background (SpwWatcher *self)
{
  const SpwSubscription *standing = find_standing (self, NULL, SPW_ROLE_APP);
  SpwSubscription *copy = standing != NULL ? spw_subscription_copy (standing) : NULL;

  if (copy != NULL)
    copy->role = SPW_ROLE_BACKGROUND;

  return copy;
}

gboolean
spw_watcher_has_desktop (SpwWatcher *self)
{
  return self->desktop != NULL;
}

static void
connected_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwWatcher) self = user_data;
  g_autoptr (GDBusConnection) connection = spw_session_bus_connect_finish (result);

  if (connection != NULL && !g_cancellable_is_cancelled (self->cancellable))
    self->bus = spw_bus_service_new (connection, self->watchlist, self->settings);
}

/* Offers the D-Bus interface on this process's own session bus, if it has one. */
void
spw_watcher_offer_on_bus (SpwWatcher *self)
{
  if (spw_session_bus_is_there ())
    self->bus_address = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  if (self->bus_address != NULL)
    spw_session_bus_connect_async (self->bus_address, self->cancellable, connected_cb,
                                   g_object_ref (self));
}

/* Stops the sessions, then gives up the socket, and closes the clients last. So the next watcher
 * finds the history closed and nothing paused. */
void
spw_watcher_close (SpwWatcher *self)
{
  g_autoptr (GPtrArray) handed_over = g_ptr_array_new_with_free_func (g_object_unref);
  gint64 deadline_us;

  g_cancellable_cancel (self->cancellable);
  g_clear_handle_id (&self->tidy_id, g_source_remove);
  g_clear_handle_id (&self->accept_id, g_source_remove);
  if (self->settings != NULL)
    g_signal_handlers_disconnect_by_data (self->settings, self);

  for (guint i = 0; i < self->sessions->len; i++)
    {
      close_session (self, i, TRUE);
      if (!is_displaced (self) && spw_session_offer_episodes (self->sessions->pdata[i]))
        g_ptr_array_add (handed_over, g_object_ref (self->sessions->pdata[i]));
    }
  g_clear_pointer (&self->desktop, spw_desktop_free);
  g_clear_object (&self->bus);
  g_clear_pointer (&self->listener, spw_socket_free);

  while (self->sessions->len > 0)
    forget_session (self, 0);
  while (self->peers->len > 0)
    close_peer (self, self->peers->pdata[0]);

  /* No successor comes if the clients are stopped, or end as well, as at a logout. */
  deadline_us = g_get_monotonic_time () + SUCCESSOR_PATIENCE_US;
  for (guint i = 0; i < handed_over->len; i++)
    spw_session_end_unless_taken (handed_over->pdata[i], deadline_us);
}

static void
spw_watcher_finalize (GObject *object)
{
  SpwWatcher *self = SPW_WATCHER (object);

  spw_watcher_close (self);
  g_ptr_array_unref (self->sessions);
  g_hash_table_unref (self->registries);
  g_ptr_array_unref (self->peers);
  g_hash_table_unref (self->standing);
  g_object_unref (self->watchlist);
  g_object_unref (self->cancellable);
  g_clear_object (&self->settings);
  g_strfreev (self->hosts);
  g_free (self->sysroot);
  g_free (self->bus_address);

  G_OBJECT_CLASS (spw_watcher_parent_class)->finalize (object);
}

static void
spw_watcher_class_init (SpwWatcherClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_watcher_finalize;

  displaced_signal = g_signal_new ("displaced", SPW_TYPE_WATCHER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
  desktop_ended_signal = g_signal_new ("desktop-ended", SPW_TYPE_WATCHER, G_SIGNAL_RUN_LAST, 0,
                                       NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
spw_watcher_init (SpwWatcher *self)
{
  self->sessions = g_ptr_array_new_with_free_func (g_object_unref);
  self->registries = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) spw_registry_free);
  self->peers = g_ptr_array_new_with_free_func (g_object_unref);
  self->standing = g_hash_table_new_full (NULL, NULL, (GDestroyNotify) spw_subscription_free, NULL);
  self->watchlist = spw_watchlist_new ();
  self->cancellable = g_cancellable_new ();
}

/* Takes @listener. Each argument is nullable. It watches nothing until somebody subscribes. */
SpwWatcher *
spw_watcher_new (SpwSocket *listener,
                 const char *sysroot,
                 GSettings *settings,
                 const SpwClock *clock)
{
  SpwWatcher *self = g_object_new (SPW_TYPE_WATCHER, NULL);

  self->listener = listener;
  self->sysroot = g_strdup (sysroot);
  self->clock = clock;
  if (listener != NULL)
    self->accept_id = g_unix_fd_add (listener->fd, G_IO_IN, accept_cb, self);
  if (g_set_object (&self->settings, settings))
    g_signal_connect_swapped (settings, "changed::watched-hosts", G_CALLBACK (hosts_changed_cb),
                              self);

  return self;
}
