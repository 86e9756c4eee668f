/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A process that may be, or belong to, a model server: what the probe tells the servers. Immutable
 * once found. Its arguments are raw and can hold secrets, so it is never part of a snapshot. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef struct
{
  char host[16]; /* a loopback address that reaches it */
  guint16 port;
} SpwListener;

typedef struct
{
  SpwProcessSample *identity;
  GStrv arguments;
  GArray *ancestors;          /* of int PIDs, the parent first */
  GArray *listeners;          /* of SpwListener */
  gboolean listeners_are_own; /* else they are all those of its user */
  char *socket_path;          /* of the Unix socket that its options name; nullable */
} SpwServerProcess;

/* Whether any kind of server takes @process for its own. It sees only the identity and the
 * arguments, and is called on a thread of the probe's. */
typedef gboolean (*SpwServerFilter) (const SpwServerProcess *process);

void spw_server_process_free (SpwServerProcess *self);
gboolean spw_server_process_is_within (const SpwServerProcess *self, gint64 pid);
gboolean spw_server_process_has_command (const SpwServerProcess *self, const char *command);
gboolean
spw_server_process_runs (const SpwServerProcess *self, const char *script, const char *command);
const char *spw_server_process_get_option (const SpwServerProcess *self, const char *option);
gboolean spw_server_process_listens_on (const SpwServerProcess *self, gint64 port);
gint64 spw_server_process_get_port (const SpwServerProcess *self);
