/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A client's end of the protocol: to a watcher over its socket, or to an agent that it starts. */

#pragma once

#include "client/protocol/spw-protocol.h"
#include "client/remote/spw-agent-launcher.h"

#define SPW_CONNECTION_ERROR (spw_connection_error_quark ())

typedef enum
{
  SPW_CONNECTION_ERROR_LOST,
  SPW_CONNECTION_ERROR_SILENT,
  SPW_CONNECTION_ERROR_REFUSED, /* the login was */
  SPW_CONNECTION_ERROR_OLDER,   /* the other end's protocol is */
  SPW_CONNECTION_ERROR_NEWER,
} SpwConnectionError;

/* ::message (JsonNode *) is emitted for each message after the greeting, but for the last reply to
 * a call. ::ended (GError *) follows once, with whole sentences. */
#define SPW_TYPE_CONNECTION (spw_connection_get_type ())
G_DECLARE_FINAL_TYPE (SpwConnection, spw_connection, SPW, CONNECTION, GObject)

GQuark spw_connection_error_quark (void);

/* Each returns: (transfer full), and NULL with an error. */
SpwConnection *spw_connection_new_for_socket (int fd, guint greeting_patience_s);
SpwConnection *spw_connection_new_for_agent (const SpwAgentLauncher *launcher, GError **error);
JsonNode *spw_connection_call_finish (GAsyncResult *result, GError **error);

void spw_connection_send (SpwConnection *self, GString *message);
void spw_connection_call_async (SpwConnection *self,
                                GString *request,
                                guint deadline_s,
                                GAsyncReadyCallback callback,
                                gpointer user_data);
void spw_connection_close (SpwConnection *self);
