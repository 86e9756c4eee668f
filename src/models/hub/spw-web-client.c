/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/hub/spw-web-client.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "probe/servers/spw-fetch.h"

/* For a request with all its redirects, as Hugging Face's own client has it. */
#define TIMEOUT_S 10
#define MAX_REDIRECTS 8
#define MAX_REPLY_BYTES (4 << 20)

struct _SpwWebClient
{
  SoupSession *session;
  GUri *endpoint;
  char *bearer; /* nullable */
};

/* @token, which is nullable, is sent to the origin of @endpoint and nowhere else. */
SpwWebClient *
spw_web_client_new (GUri *endpoint, const char *token)
{
  SpwWebClient *self = g_new0 (SpwWebClient, 1);

  self->session = soup_session_new_with_options ("user-agent", "Spillway/" VERSION, NULL);
  self->endpoint = g_uri_ref (endpoint);
  self->bearer = token != NULL ? g_strconcat ("Bearer ", token, NULL) : NULL;

  /* A range counts bytes as they are stored. */
  soup_session_remove_feature_by_type (self->session, SOUP_TYPE_CONTENT_DECODER);
  soup_session_remove_feature_by_type (self->session, SOUP_TYPE_AUTH_MANAGER);
  return self;
}

void
spw_web_client_free (SpwWebClient *self)
{
  soup_session_abort (self->session);
  g_object_unref (self->session);
  g_uri_unref (self->endpoint);
  g_free (self->bearer);
  g_free (self);
}

void
spw_web_reply_clear (SpwWebReply *self)
{
  g_clear_pointer (&self->uri, g_uri_unref);
  g_clear_object (&self->message);
  g_clear_pointer (&self->body, g_bytes_unref);
}

/* NULL unless @text, from @base if that is not NULL, is an address on the web. */
GUri *
spw_uri_parse_web (GUri *base, const char *text)
{
  g_autoptr (GUri) uri = g_uri_parse_relative (base, text, SOUP_HTTP_URI_FLAGS, NULL);

  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0' ||
      !g_strv_contains ((const char *[]){ "http", "https", NULL }, g_uri_get_scheme (uri)))
    return NULL;

  return g_steal_pointer (&uri);
}

gboolean
spw_uri_has_same_origin (GUri *a, GUri *b)
{
  return g_str_equal (g_uri_get_scheme (a), g_uri_get_scheme (b)) &&
         g_ascii_strcasecmp (g_uri_get_host (a), g_uri_get_host (b)) == 0 &&
         g_uri_get_port (a) == g_uri_get_port (b);
}

static gboolean
fail (GError **error, GIOErrorEnum code, const char *reason)
{
  g_set_error_literal (error, G_IO_ERROR, code, reason);
  return FALSE;
}

static gboolean
fail_to_reach (GError **error, GUri *uri, const GError *cause)
{
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    /* Translators: %s is a host's name */
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, _ ("%s does not answer within 10 s"),
                 g_uri_get_host (uri));
  else
    /* Translators: a host's name, and a reason */
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("%s cannot be read from (%s)"),
                 g_uri_get_host (uri), cause->message);

  return FALSE;
}

/* Asks the reply's address once. A server that sends more than the range is cut off, and leaves no
 * body. */
static gboolean
send_once (SpwWebClient *self,
           const SoupRange *range,
           gint64 deadline_us,
           SpwWebReply *reply,
           GError **error)
{
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) cause = NULL;
  SoupMessageHeaders *headers;

  reply->message = soup_message_new_from_uri ("GET", reply->uri);
  headers = soup_message_get_request_headers (reply->message);
  soup_message_add_flags (reply->message, SOUP_MESSAGE_NO_REDIRECT);
  if (range != NULL)
    soup_message_headers_set_range (headers, range->start, range->end);
  if (self->bearer != NULL && spw_uri_has_same_origin (reply->uri, self->endpoint))
    soup_message_headers_replace (headers, "Authorization", self->bearer);

  spw_fetch_async (self->session, reply->message,
                   range != NULL ? range->end + 1 - range->start : MAX_REPLY_BYTES, deadline_us,
                   spw_loop_keep_result, &result);
  reply->body = spw_fetch_finish (spw_loop_wait_for_result (&result), &cause);
  if (reply->body != NULL ||
      (range != NULL && g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE)))
    return TRUE;

  return fail_to_reach (error, reply->uri, cause);
}

static const char *
get_header (const SpwWebReply *reply, const char *name)
{
  return soup_message_headers_get_one (soup_message_get_response_headers (reply->message), name);
}

/* The hub answers 401 for a repository that does not exist, so as not to give private ones away. */
static gboolean
check_status (const SpwWebClient *self, const SpwWebReply *reply, GError **error)
{
  guint status = soup_message_get_status (reply->message);
  const char *code = get_header (reply, "X-Error-Code");
  gboolean is_bad_token = g_strcmp0 (get_header (reply, "X-Error-Message"),
                                     "Invalid credentials in Authorization header") == 0;

  if (SOUP_STATUS_IS_SUCCESSFUL (status) || status == SOUP_STATUS_REQUESTED_RANGE_NOT_SATISFIABLE)
    return TRUE;

  if (g_strcmp0 (code, "GatedRepo") == 0)
    return fail (
        error, G_IO_ERROR_PERMISSION_DENIED,
        _ ("the repository is gated; accept its terms on its page, and put your token in HF_TOKEN"));
  if (is_bad_token)
    return fail (error, G_IO_ERROR_PERMISSION_DENIED, _ ("the hub refuses the token"));
  if (g_strcmp0 (code, "RepoNotFound") == 0 ||
      (status == SOUP_STATUS_UNAUTHORIZED && spw_uri_has_same_origin (reply->uri, self->endpoint)))
    return fail (error, G_IO_ERROR_NOT_FOUND,
                 _ ("there is no such repository, or it is private and needs a token in HF_TOKEN"));
  if (status == SOUP_STATUS_NOT_FOUND)
    return fail (error, G_IO_ERROR_NOT_FOUND, _ ("it is not on the server"));

  /* Translators: a host's name, and an HTTP status such as “429” and “Too Many Requests” */
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("%s answers with HTTP %u (%s)"),
               g_uri_get_host (reply->uri), status, soup_status_get_phrase (status));
  return FALSE;
}

/* Fills in a zeroed @reply, which must be cleared even after a failure. @range is nullable. */
gboolean
spw_web_client_get (SpwWebClient *self,
                    GUri *uri,
                    const SoupRange *range,
                    SpwWebReply *reply,
                    GError **error)
{
  gint64 deadline_us = g_get_monotonic_time () + TIMEOUT_S * G_TIME_SPAN_SECOND;

  reply->uri = g_uri_ref (uri);
  for (guint i = 0; i <= MAX_REDIRECTS && reply->uri != NULL; i++)
    {
      GUri *next;

      if (!send_once (self, range, deadline_us, reply, error))
        return FALSE;
      if (!SOUP_STATUS_IS_REDIRECTION (soup_message_get_status (reply->message)) ||
          get_header (reply, "Location") == NULL)
        return check_status (self, reply, error);

      next = spw_uri_parse_web (reply->uri, get_header (reply, "Location"));
      spw_web_reply_clear (reply);
      reply->uri = next;
    }

  return fail (error, G_IO_ERROR_FAILED, _ ("the server’s redirects lead nowhere"));
}
