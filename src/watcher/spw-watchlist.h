/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The sessions that the tray, the background status and the preferences are about. ::changed
 * follows each change of the list, and ::updated that and each sample of any of them. */

#pragma once

#include "watcher/spw-session-proxy.h"

#define SPW_TYPE_WATCHLIST (spw_watchlist_get_type ())
G_DECLARE_FINAL_TYPE (SpwWatchlist, spw_watchlist, SPW, WATCHLIST, GObject)

/* Returns: (transfer full) */
SpwWatchlist *spw_watchlist_new (void);
void spw_watchlist_add (SpwWatchlist *self, SpwSessionProxy *session);
void spw_watchlist_remove (SpwWatchlist *self, SpwSessionProxy *session);

/* Each returns: (transfer none) (nullable) */
SpwSessionProxy *spw_watchlist_get (SpwWatchlist *self, guint index);
SpwDevice *spw_watchlist_find_most_pressed (SpwWatchlist *self, SpwSessionProxy **session);
