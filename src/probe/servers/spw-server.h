/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One model server and what it last said. Ref-counted, and for its source's thread. */

#pragma once

#include "probe/servers/spw-server-kind.h"

typedef struct
{
  SpwEndpoint endpoint;
  const SpwServerKind *kind; /* NULL until its process or its answer tells */
  GPtrArray *models;         /* of SpwServedModel; empty while it does not answer */
  GError *failure;           /* of the last poll */
  gboolean was_polled;
  gboolean has_answered; /* ever */

  char *shown_url; /* with any key in its path masked; it names the server outside this folder */
  gboolean is_configured;
  gboolean is_guess;  /* the port may be another program's; it is shown only once it has answered */
  gboolean is_likely; /* a guess that is asked again after a failure */
  gint64 pid;         /* unknown while no process is seen */
  gint64 held;        /* by that process, in the last sample */
  gboolean is_trusted;      /* the user's or root's process is seen to listen there */
  gboolean is_key_withheld; /* there is one for its address, but it is not trusted */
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
gboolean spw_server_has_loaded (const SpwServer *self, const SpwServedModel *model);
gboolean spw_server_wants_key (const SpwServer *self);
gboolean spw_server_is_due (const SpwServer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwServer, spw_server_unref)
