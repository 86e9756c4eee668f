/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Some of the names in a folder that anybody can fill. The folder is listed again only when it has
 * changed, and a crowded one less often. */

#pragma once

#include <glib.h>

/* Whether to keep the entry @name. */
typedef gboolean (*SpwListingFilter) (int folder_fd, const char *name);

/* Starts zeroed. */
typedef struct
{
  GPtrArray *names; /* NULL before the first update */
  gboolean is_cut;

  /* Private. */
  gint64 changed_us; /* the folder's ctime, or 0 if that was too recent to go by */
  gint64 due_us;
} SpwListing;

void
spw_listing_update (SpwListing *self, int folder_fd, SpwListingFilter filter, guint max_entries);
void spw_listing_clear (SpwListing *self);
