/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which models are asked about, and where to look for them. Without a model, a command line or a
 * process, it is all of them. */

#pragma once

#include <gio/gio.h>

/* Starts zeroed, and owns all of its members, each of which is nullable. */
typedef struct
{
  char *model;     /* a path, a name or an address */
  GStrv arguments; /* llama.cpp's options, or an engine's whole command line */
  GStrv variables; /* NAME=VALUE, in addition to the environment's */
  char *cwd;
  gint64 pid;            /* of a llama.cpp that runs; 0 for none */
  gboolean may_download; /* the command fetches a model that is not here */

  GStrv folders;
  GStrv servers; /* URLs of routers to ask */
  char *api_key; /* of the first; it is never sent to an agent */
  char *sysroot; /* for processes and units, but not for models */
  char *store;   /* the history's path; NULL for the default */
} SpwQuery;

void spw_query_clear (SpwQuery *self);
void spw_query_read_settings (SpwQuery *self, GSettings *settings);
gboolean spw_query_parse (SpwQuery *self, const char *text, GError **error);

/* Returns: (transfer full) */
char *spw_query_to_json (const SpwQuery *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwQuery, spw_query_clear)
