/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One request to a model server: direct, never redirected, and bounded in time and size. */

#pragma once

#include <json-glib/json-glib.h>

typedef struct
{
  char *url;
  char *key; /* nullable */
} SpwEndpoint;

typedef struct
{
  gboolean is_post;
  char *path;
  char *body; /* JSON; nullable */
} SpwRequest;

typedef struct
{
  guint status;
  JsonNode *json; /* NULL if the body is something else */
  char *text;     /* the body as it was sent, if it is not JSON; nullable */
} SpwReply;

SpwRequest *spw_request_new_get (const char *path);
SpwRequest *
spw_request_new_post (const char *path, const char *key, const char *value, const char *zero_key);
SpwRequest *spw_request_new_post_json (const char *path, const char *json);
void spw_request_free (SpwRequest *self);
void spw_reply_free (SpwReply *self);
void spw_http_call_async (const SpwEndpoint *endpoint,
                          const SpwRequest *request,
                          gint64 deadline_us,
                          GAsyncReadyCallback callback,
                          gpointer user_data);
SpwReply *spw_http_call_finish (GAsyncResult *result, GError **error);
gboolean spw_reply_check (const SpwReply *self, const SpwEndpoint *endpoint, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwRequest, spw_request_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwReply, spw_reply_free)
