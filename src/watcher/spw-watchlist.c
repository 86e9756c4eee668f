/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-watchlist.h"

struct _SpwWatchlist
{
  GObject parent_instance;

  GPtrArray *monitors;
};

static guint removed_signal;
static guint updated_signal;

G_DEFINE_FINAL_TYPE (SpwWatchlist, spw_watchlist, G_TYPE_OBJECT)

static void
spw_watchlist_finalize (GObject *object)
{
  g_ptr_array_unref (SPW_WATCHLIST (object)->monitors);

  G_OBJECT_CLASS (spw_watchlist_parent_class)->finalize (object);
}

static void
spw_watchlist_class_init (SpwWatchlistClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_watchlist_finalize;

  removed_signal = g_signal_new ("removed", SPW_TYPE_WATCHLIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, SPW_TYPE_MONITOR);
  updated_signal = g_signal_new ("updated", SPW_TYPE_WATCHLIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, SPW_TYPE_MONITOR);
}

static void
spw_watchlist_init (SpwWatchlist *self)
{
  self->monitors = g_ptr_array_new_with_free_func (g_object_unref);
}

SpwWatchlist *
spw_watchlist_new (void)
{
  return g_object_new (SPW_TYPE_WATCHLIST, NULL);
}

static void
updated_cb (SpwWatchlist *self, SpwMonitor *monitor)
{
  if (spw_monitor_has_notable_change (monitor))
    g_signal_emit (self, updated_signal, 0, monitor);
}

/* The kinds of source are in that order. */
static int
compare_monitors (gconstpointer a, gconstpointer b)
{
  return (int) spw_source_get_kind (spw_monitor_get_source (*(SpwMonitor **) a)) -
         (int) spw_source_get_kind (spw_monitor_get_source (*(SpwMonitor **) b));
}

/* It passes over a recording, whose troubles are long past. */
void
spw_watchlist_add (SpwWatchlist *self, SpwMonitor *monitor)
{
  if (spw_source_get_kind (spw_monitor_get_source (monitor)) == SPW_SOURCE_RECORDING ||
      g_ptr_array_find (self->monitors, monitor, NULL))
    return;

  g_ptr_array_add (self->monitors, g_object_ref (monitor));
  g_ptr_array_sort (self->monitors, compare_monitors);
  g_signal_connect_object (monitor, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);
  g_signal_emit (self, updated_signal, 0, NULL);
}

/* The caller keeps @monitor alive. */
void
spw_watchlist_remove (SpwWatchlist *self, SpwMonitor *monitor)
{
  g_signal_handlers_disconnect_by_data (monitor, self);
  if (!g_ptr_array_remove (self->monitors, monitor))
    return;

  g_signal_emit (self, removed_signal, 0, monitor);
  g_signal_emit (self, updated_signal, 0, NULL);
}

/* NULL past the last. */
SpwMonitor *
spw_watchlist_get (SpwWatchlist *self, guint index)
{
  return index < self->monitors->len ? self->monitors->pdata[index] : NULL;
}

/* @key is a source's. */
SpwMonitor *
spw_watchlist_find (SpwWatchlist *self, const char *key)
{
  for (guint i = 0; i < self->monitors->len; i++)
    if (g_str_equal (spw_source_get_key (spw_monitor_get_source (self->monitors->pdata[i])), key))
      return self->monitors->pdata[i];

  return NULL;
}

/* Returns FALSE if @monitor has no GPU at @index. */
gboolean
spw_watched_gpu_init (SpwWatchedGpu *self, SpwMonitor *monitor, guint index)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);

  if (snapshot == NULL || index >= snapshot->devices->len)
    return FALSE;

  *self = (SpwWatchedGpu){ .source = spw_monitor_get_source (monitor),
                           .snapshot = snapshot,
                           .device = snapshot->devices->pdata[index],
                           .verdict = &spw_monitor_get_verdict (monitor)->devices[index] };
  return TRUE;
}

/* Returns FALSE if there is no GPU. */
gboolean
spw_watchlist_find_most_pressed (SpwWatchlist *self, SpwWatchedGpu *gpu)
{
  double most = -INFINITY;
  SpwWatchedGpu each;

  for (guint i = 0; i < self->monitors->len; i++)
    for (guint j = 0; spw_watched_gpu_init (&each, self->monitors->pdata[i], j); j++)
      if (spw_device_verdict_get_pressure (each.verdict, each.device) > most)
        {
          most = spw_device_verdict_get_pressure (each.verdict, each.device);
          *gpu = each;
        }

  return isfinite (most);
}
