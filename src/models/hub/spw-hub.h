/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Models that are not downloaded yet: a repository on Hugging Face's hub, or any file's address. */

#pragma once

#include "models/hub/spw-web-storage.h"
#include "models/spw-search.h"

/* Starts zeroed. */
typedef struct
{
  GUri *endpoint;
  SpwWebClient *client;
  SpwWebStorage *storage; /* that the entries' paths are on */
  char *quantization;     /* that the address asks for, as ORG/REPO:QUANT; nullable */
} SpwHub;

gboolean spw_is_hub_address (const char *text);
gboolean spw_hub_search (SpwHub *self, SpwSearch *search, const char *address, GError **error);
void spw_hub_clear (SpwHub *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwHub, spw_hub_clear)
