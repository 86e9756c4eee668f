/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The monitors that the tray, D-Bus and the preferences are about, the most real first.
 *
 * ::updated (SpwMonitor *) follows each sample of any of them that is news, and with NULL each
 * change of the list. ::removed (SpwMonitor *) comes before that for one that has left it. */

#pragma once

#include "client/spw-monitor.h"

/* One GPU in a monitor's newest sample. All of it is borrowed. */
typedef struct
{
  SpwSource *source;
  const SpwSnapshot *snapshot;
  const SpwDeviceSample *device;
  const SpwDeviceVerdict *verdict;
} SpwWatchedGpu;

#define SPW_TYPE_WATCHLIST (spw_watchlist_get_type ())
G_DECLARE_FINAL_TYPE (SpwWatchlist, spw_watchlist, SPW, WATCHLIST, GObject)

/* Returns: (transfer full) */
SpwWatchlist *spw_watchlist_new (void);
void spw_watchlist_add (SpwWatchlist *self, SpwMonitor *monitor);
void spw_watchlist_remove (SpwWatchlist *self, SpwMonitor *monitor);
gboolean spw_watchlist_find_most_pressed (SpwWatchlist *self, SpwWatchedGpu *gpu);
gboolean spw_watched_gpu_init (SpwWatchedGpu *self, SpwMonitor *monitor, guint index);

/* Each returns: (transfer none) (nullable) */
SpwMonitor *spw_watchlist_get (SpwWatchlist *self, guint index);
SpwMonitor *spw_watchlist_find (SpwWatchlist *self, const char *key);
