/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/metrics/spw-metrics-server.h"

#include <libsoup/soup.h>

#include "base/platform/spw-loop-thread.h"
#include "base/platform/spw-loop.h"
#include "watcher/metrics/spw-metrics.h"

#define CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Each connection is good for one request. Beyond these limits it is cut, the oldest first. */
#define MAX_CLIENTS 64
#define PATIENCE_MS 10000
#define MAX_BODY_BYTES 65536

/* Of a client's address, which is all that leads from a message to its socket. */
#define SOCKET_KEY "spw-socket"

struct _SpwMetricsServer
{
  SpwLoopThread *thread;
  GSocketService *listener; /* this and the next two are the thread's */
  SoupServer *server;
  GQueue clients; /* of Client, oldest first */

  GMutex mutex;          /* for the rest */
  SpwSnapshot *snapshot; /* NULL before the first */
  SpwVerdict *verdict;
  char *only_device;
};

typedef struct
{
  SpwMetricsServer *server;
  SoupServerMessage *message;
  GSocket *socket;
  guint timer_id;
} Client;

static void
forget (Client *client)
{
  g_queue_remove (&client->server->clients, client);
  g_signal_handlers_disconnect_by_data (client->message, client);
  g_clear_handle_id (&client->timer_id, spw_loop_remove);
  g_object_unref (client->message);
  g_object_unref (client->socket);
  g_free (client);
}

/* Shuts the connection down. libsoup then meets the end of the stream, and cleans up. */
static void
cut_off (gpointer user_data)
{
  Client *client = user_data;

  g_socket_shutdown (client->socket, TRUE, TRUE, NULL);
  forget (client);
}

/* Cuts off a request with a long body, which libsoup would read to its end before anything else can
 * run. It limits the headers itself. */
static void
headers_cb (Client *client)
{
  SoupMessageHeaders *headers = soup_server_message_get_request_headers (client->message);

  /* libsoup would answer with a part, and mishandles one that reaches past the end. */
  soup_message_headers_remove (headers, "Range");
  if (soup_message_headers_get_one (headers, "Transfer-Encoding") != NULL ||
      soup_message_headers_get_content_length (headers) > MAX_BODY_BYTES)
    cut_off (client);
}

static void
request_started_cb (SpwMetricsServer *self, SoupServerMessage *message)
{
  GObject *address = G_OBJECT (soup_server_message_get_remote_address (message));
  Client *client = g_new (Client, 1);

  if (self->clients.length >= MAX_CLIENTS)
    cut_off (g_queue_peek_head (&self->clients));

  *client = (Client){ self, g_object_ref (message),
                      g_object_ref (g_object_get_data (address, SOCKET_KEY)),
                      spw_loop_add_timeout_once (PATIENCE_MS, cut_off, client) };
  g_queue_push_tail (&self->clients, client);
  g_signal_connect_swapped (message, "got-headers", G_CALLBACK (headers_cb), client);
  g_signal_connect_swapped (message, "finished", G_CALLBACK (forget), client);
  soup_message_headers_replace (soup_server_message_get_response_headers (message), "Connection",
                                "close");
}

/* NULL before the first sample. The lock is held only to take references. */
static char *
format_metrics (SpwMetricsServer *self)
{
  g_autoptr (SpwSnapshot) snapshot = NULL;
  g_autoptr (SpwVerdict) verdict = NULL;
  g_autofree char *only_device = NULL;

  g_mutex_lock (&self->mutex);
  if (self->snapshot != NULL)
    {
      snapshot = spw_snapshot_ref (self->snapshot);
      verdict = spw_verdict_ref (self->verdict);
      only_device = g_strdup (self->only_device);
    }
  g_mutex_unlock (&self->mutex);

  return snapshot != NULL ? spw_metrics_format (snapshot, verdict, only_device) : NULL;
}

static void
request_cb (SoupServer *server,
            SoupServerMessage *message,
            const char *path,
            GHashTable *query,
            gpointer self)
{
  const char *method = soup_server_message_get_method (message);
  char *text;

  if (!g_str_equal (path, "/metrics"))
    soup_server_message_set_status (message, SOUP_STATUS_NOT_FOUND, NULL);
  else if (method != SOUP_METHOD_GET && method != SOUP_METHOD_HEAD)
    {
      soup_server_message_set_status (message, SOUP_STATUS_METHOD_NOT_ALLOWED, NULL);
      soup_message_headers_replace (soup_server_message_get_response_headers (message), "Allow",
                                    "GET, HEAD");
    }
  else if ((text = format_metrics (self)) == NULL)
    soup_server_message_set_status (message, SOUP_STATUS_SERVICE_UNAVAILABLE, NULL);
  else
    {
      soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
      soup_server_message_set_response (message, CONTENT_TYPE, SOUP_MEMORY_TAKE, text,
                                        strlen (text));
    }
}

typedef struct
{
  SpwMetricsServer *self;
  const SpwListenAddress *address;
  GError *error;
} Start;

/* Hands a connection to libsoup. We accept it ourselves, since libsoup 3.2's own listener leaks
 * each socket. */
static gboolean
incoming_cb (SpwMetricsServer *self, GSocketConnection *connection)
{
  g_autoptr (GSocketAddress) local = g_socket_connection_get_local_address (connection, NULL);
  g_autoptr (GSocketAddress) remote = g_socket_connection_get_remote_address (connection, NULL);

  if (local == NULL || remote == NULL)
    return TRUE;

  g_object_set_data (G_OBJECT (remote), SOCKET_KEY, g_socket_connection_get_socket (connection));
  soup_server_accept_iostream (self->server, G_IO_STREAM (connection), local, remote, NULL);
  return TRUE;
}

static gboolean
listen_on (SpwMetricsServer *self, GInetAddress *host, guint16 port, GError **error)
{
  g_autoptr (GSocketAddress) address = g_inet_socket_address_new (host, port);

  return g_socket_listener_add_address (G_SOCKET_LISTENER (self->listener), address,
                                        G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL, NULL,
                                        error);
}

static void
start (gpointer data)
{
  Start *call = data;
  SpwMetricsServer *self = call->self;
  g_autoptr (GInetAddress) ipv4 = g_inet_address_new_loopback (G_SOCKET_FAMILY_IPV4);
  g_autoptr (GInetAddress) ipv6 = g_inet_address_new_loopback (G_SOCKET_FAMILY_IPV6);

  self->server = soup_server_new (NULL, NULL);
  g_signal_connect_swapped (self->server, "request-started", G_CALLBACK (request_started_cb), self);
  soup_server_add_handler (self->server, NULL, request_cb, self, NULL);

  self->listener = g_socket_service_new ();
  g_socket_listener_set_backlog (G_SOCKET_LISTENER (self->listener), 2 * MAX_CLIENTS);
  g_signal_connect_swapped (self->listener, "incoming", G_CALLBACK (incoming_cb), self);

  /* A machine need not have IPv6. */
  if (call->address->address != NULL)
    listen_on (self, call->address->address, call->address->port, &call->error);
  else if (listen_on (self, ipv4, call->address->port, &call->error))
    listen_on (self, ipv6, call->address->port, NULL);
}

SpwMetricsServer *
spw_metrics_server_new (const SpwListenAddress *address, GError **error)
{
  SpwMetricsServer *self = g_new0 (SpwMetricsServer, 1);
  Start call = { self, address };

  self->thread = spw_loop_thread_new ("spw-metrics");
  spw_loop_call (spw_loop_thread_get_context (self->thread), start, &call);
  if (call.error == NULL)
    return self;

  g_propagate_error (error, call.error);
  spw_metrics_server_free (self);
  return NULL;
}

static void
stop (gpointer data)
{
  SpwMetricsServer *self = data;

  while (!g_queue_is_empty (&self->clients))
    cut_off (g_queue_peek_head (&self->clients));
  g_socket_service_stop (self->listener);
  g_socket_listener_close (G_SOCKET_LISTENER (self->listener));
  g_object_unref (self->listener);
  soup_server_disconnect (self->server);
  g_object_unref (self->server);

  /* The accept that was cancelled holds the listener until it has been dispatched. */
  while (g_main_context_iteration (g_main_context_get_thread_default (), FALSE))
    continue;
}

void
spw_metrics_server_free (SpwMetricsServer *self)
{
  spw_loop_call (spw_loop_thread_get_context (self->thread), stop, self);
  spw_loop_thread_free (self->thread);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->verdict, spw_verdict_unref);
  g_free (self->only_device);
  g_free (self);
}

/* Serves this sample from now on. @only_device is an id, or NULL for all. */
void
spw_metrics_server_update (SpwMetricsServer *self,
                           SpwSnapshot *snapshot,
                           SpwVerdict *verdict,
                           const char *only_device)
{
  g_mutex_lock (&self->mutex);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->verdict, spw_verdict_unref);
  g_free (self->only_device);
  self->snapshot = spw_snapshot_ref (snapshot);
  self->verdict = spw_verdict_ref (verdict);
  self->only_device = g_strdup (only_device);
  g_mutex_unlock (&self->mutex);
}
