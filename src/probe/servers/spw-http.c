/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-http.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gi18n.h>
#include <libsoup/soup.h>

#include "base/json/spw-json-values.h"
#include "base/spw-text.h"
#include "probe/servers/spw-fetch.h"
#include "probe/servers/spw-server-config.h"

#define MAX_REPLY_BYTES (4 << 20)

SpwRequest *
spw_request_new_get (const char *path)
{
  return g_memdup2 (&(SpwRequest){ .path = g_strdup (path) }, sizeof (SpwRequest));
}

SpwRequest *
spw_request_new_post_json (const char *path, const char *json)
{
  return g_memdup2 (&(SpwRequest){ TRUE, g_strdup (path), g_strdup (json) }, sizeof (SpwRequest));
}

/* The body is an object with the text @value under @key, and a 0 under @zero_key. Each key may be
 * NULL. */
SpwRequest *
spw_request_new_post (const char *path, const char *key, const char *value, const char *zero_key)
{
  g_autoptr (JsonObject) object = json_object_new ();
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), object);

  if (key != NULL)
    json_object_set_string_member (object, key, value);
  if (zero_key != NULL)
    json_object_set_int_member (object, zero_key, 0);

  return g_memdup2 (&(SpwRequest){ TRUE, g_strdup (path), json_to_string (root, FALSE) },
                    sizeof (SpwRequest));
}

void
spw_request_free (SpwRequest *self)
{
  g_free (self->path);
  g_free (self->body);
  g_free (self);
}

void
spw_reply_free (SpwReply *self)
{
  g_clear_pointer (&self->json, json_node_unref);
  g_free (self->text);
  g_free (self);
}

static SoupSession *
create_session (const char *socket_path)
{
  g_autoptr (GSocketAddress) address =
      socket_path != NULL ? g_unix_socket_address_new (socket_path) : NULL;
  SoupSession *session = soup_session_new_with_options (
      "proxy-resolver", NULL, "remote-connectable", address, "user-agent", "Spillway/" VERSION,
      "max-conns", 64, "max-conns-per-host", 4, NULL);

  soup_session_remove_feature_by_type (session, SOUP_TYPE_AUTH_MANAGER);
  return session;
}

/* There is one for each Unix socket, and one for the network. Each is made on first use, since most
 * machines run no server, and kept for the life of the program. All live sources of a program run
 * on one thread. */
static SoupSession *
get_session (const SpwEndpoint *endpoint)
{
  static GHashTable *sessions;
  const char *socket_path = spw_server_url_get_socket (endpoint->url);
  const char *key = socket_path != NULL ? socket_path : "";

  if (sessions == NULL)
    sessions = g_hash_table_new (g_str_hash, g_str_equal);
  if (!g_hash_table_contains (sessions, key))
    g_hash_table_insert (sessions, g_strdup (key), create_session (socket_path));

  return g_hash_table_lookup (sessions, key);
}

static void
return_reply (GTask *task, GBytes *body)
{
  gsize length;
  const char *text = g_bytes_get_data (body, &length);
  g_autoptr (GError) error = NULL;
  JsonNode *json = spw_json_parse_reply (text, length, &error);
  SpwReply *reply;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE))
    {
      g_task_return_error (task, g_steal_pointer (&error));
      return;
    }

  reply = g_new0 (SpwReply, 1);
  reply->status = soup_message_get_status (g_task_get_task_data (task));
  reply->json = json;
  if (reply->json == NULL)
    reply->text = g_strndup (text, length);
  g_task_return_pointer (task, reply, (GDestroyNotify) spw_reply_free);
}

static void
fetched_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) body = spw_fetch_finish (result, &error);

  if (body != NULL)
    return_reply (task, body);
  else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE))
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                             _ ("Its reply is larger than 4 MiB"));
  else
    g_task_return_error (task, g_steal_pointer (&error));
}

/* NULL for a URL that libsoup does not take. */
static SoupMessage *
create_message (const SpwEndpoint *endpoint, const SpwRequest *request)
{
  gboolean is_socket = spw_server_url_get_socket (endpoint->url) != NULL;
  g_autofree char *url =
      g_strconcat (is_socket ? "http://localhost" : endpoint->url, request->path, NULL);
  g_autofree char *bearer =
      endpoint->key != NULL ? g_strconcat ("Bearer ", endpoint->key, NULL) : NULL;
  g_autoptr (GBytes) body =
      request->body != NULL ? g_bytes_new (request->body, strlen (request->body)) : NULL;
  SoupMessage *message = soup_message_new (request->is_post ? "POST" : "GET", url);

  if (message == NULL)
    return NULL;

  /* An idle connection would tie up one of llama.cpp's few threads. */
  soup_message_headers_replace (soup_message_get_request_headers (message), "Connection", "close");
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  if (bearer != NULL)
    soup_message_headers_replace (soup_message_get_request_headers (message), "Authorization",
                                  bearer);
  if (body != NULL)
    soup_message_set_request_body_from_bytes (message, "application/json", body);

  return message;
}

/* @deadline_us is on the monotonic clock. */
void
spw_http_call_async (const SpwEndpoint *endpoint,
                     const SpwRequest *request,
                     gint64 deadline_us,
                     GAsyncReadyCallback callback,
                     gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, callback, user_data);
  SoupMessage *message = create_message (endpoint, request);

  g_task_set_source_tag (task, spw_http_call_async);
  if (message == NULL)
    {
      g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                               _ ("Its address is not valid"));
      return;
    }

  g_task_set_task_data (task, message, g_object_unref);
  spw_fetch_async (get_session (endpoint), message, MAX_REPLY_BYTES, deadline_us, fetched_cb,
                   g_object_ref (task));
}

/* Any whole reply is a result, whatever its status. */
SpwReply *
spw_http_call_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

/* The server's own words for a failure; nullable. */
static char *
read_complaint (const SpwReply *self)
{
  const char *text = spw_json_peek_text (self->json, "error");

  return spw_text_clean (
      text != NULL ? text
                   : spw_json_peek_text (spw_json_get_member (self->json, "error"), "message"),
      200);
}

/* Fails, with a sentence that lacks its full stop, unless the status is one of success. */
gboolean
spw_reply_check (const SpwReply *self, const SpwEndpoint *endpoint, GError **error)
{
  gboolean is_refused =
      self->status == SOUP_STATUS_UNAUTHORIZED || self->status == SOUP_STATUS_FORBIDDEN;
  g_autofree char *key_path = NULL;
  g_autofree char *complaint = NULL;

  if (SOUP_STATUS_IS_SUCCESSFUL (self->status))
    return TRUE;

  key_path = spw_server_url_get_key_path (endpoint->url);
  complaint = read_complaint (self);
  if (is_refused && endpoint->key != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 /* Translators: an HTTP status and a path */
                 _ ("It refuses the API key (HTTP %u). Put the right one in %s"), self->status,
                 key_path);
  else if (is_refused)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 /* Translators: an HTTP status and a path */
                 _ ("It wants an API key (HTTP %u). Put one in %s"), self->status, key_path);
  else if (SOUP_STATUS_IS_REDIRECTION (self->status))
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
        _ ("It redirects (HTTP %u), which Spillway does not follow. Give the final address"),
        self->status);
  else
    /* Translators: an HTTP status, and the server's words for it */
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("It answers with HTTP %u (%s)"),
                 self->status,
                 complaint != NULL ? complaint : soup_status_get_phrase (self->status));

  return FALSE;
}
