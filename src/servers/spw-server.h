/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One model server and what it last said. Ref-counted, and for its source's thread. */

#pragma once

#include "servers/spw-server-kind.h"

typedef struct
{
  SpwEndpoint endpoint;
  const SpwServerKind *kind; /* NULL until its process or its answer tells */
  GPtrArray *models;         /* of SpwServedModel; empty while it does not answer */
  GError *failure;           /* of the last poll */
  gboolean was_polled;
  gboolean has_answered; /* ever */

  gboolean is_configured;
  gboolean is_guess; /* the port may be another program's; it is shown only once it has answered */
  gint64 pid;        /* unknown while no process is seen */
  char *unit;
  gboolean forbids_unload; /* by its options */
  guint family;            /* a hash of its processes */

  guint n_in_flight;
  guint n_asked;    /* numbers the queries, which can overtake each other */
  guint last_heard; /* the number of the newest that has come back */
  guint n_failures;
  gint64 pause_us; /* between polls, while all is well */
  gint64 due_us;
} SpwServer;

SpwServer *spw_server_new (const char *url);
SpwServer *spw_server_ref (SpwServer *self);
void spw_server_unref (SpwServer *self);
void spw_server_poll_async (SpwServer *self, GAsyncReadyCallback callback, gpointer user_data);
gboolean spw_server_has_died (const SpwServer *self);
gboolean spw_server_is_due (const SpwServer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwServer, spw_server_unref)
