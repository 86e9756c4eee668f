/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Files on a web server, of which only the ranges are fetched that are read. A path is an address
 * without escapes and without a query. */

#pragma once

#include "models/formats/spw-stream.h"
#include "models/hub/spw-web-client.h"

typedef struct
{
  SpwStorage parent;
  SpwWebClient *client; /* borrowed */
  char *origin;         /* that all paths begin with */
  char *query;          /* that all requests get; nullable */
} SpwWebStorage;

/* Each returns: (transfer full) */
SpwWebStorage *spw_web_storage_new (SpwWebClient *client, GUri *uri);
char *spw_web_storage_get_path (const SpwWebStorage *self, GUri *uri);
void spw_web_storage_free (SpwWebStorage *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwWebStorage, spw_web_storage_free)
