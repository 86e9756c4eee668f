/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Asks a hub of models, or another web server, and follows its redirects. It waits in the thread's
 * main context. A failure is the rest of a sentence about what was asked for. */

#pragma once

#include <libsoup/soup.h>

typedef struct _SpwWebClient SpwWebClient;

typedef struct
{
  GUri *uri; /* that answered in the end */
  SoupMessage *message;
  GBytes *body;
} SpwWebReply;

/* Returns: (transfer full) */
SpwWebClient *spw_web_client_new (GUri *endpoint, const char *token);
void spw_web_client_free (SpwWebClient *self);
gboolean spw_web_client_get (SpwWebClient *self,
                             GUri *uri,
                             const SoupRange *range,
                             SpwWebReply *reply,
                             GError **error);

void spw_web_reply_clear (SpwWebReply *self);
gboolean spw_uri_has_same_origin (GUri *a, GUri *b);

/* Returns: (transfer full) (nullable) */
GUri *spw_uri_parse_web (GUri *base, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwWebClient, spw_web_client_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwWebReply, spw_web_reply_clear)
