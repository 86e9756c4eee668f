/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-watchlist.h"

struct _SpwWatchlist
{
  GObject parent_instance;

  GPtrArray *sessions; /* of SpwSessionProxy, the most real first */
};

static guint changed_signal;
static guint updated_signal;

G_DEFINE_FINAL_TYPE (SpwWatchlist, spw_watchlist, G_TYPE_OBJECT)

static void
spw_watchlist_finalize (GObject *object)
{
  g_ptr_array_unref (SPW_WATCHLIST (object)->sessions);

  G_OBJECT_CLASS (spw_watchlist_parent_class)->finalize (object);
}

static void
spw_watchlist_class_init (SpwWatchlistClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_watchlist_finalize;

  changed_signal = g_signal_new ("changed", SPW_TYPE_WATCHLIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
  updated_signal = g_signal_new ("updated", SPW_TYPE_WATCHLIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
spw_watchlist_init (SpwWatchlist *self)
{
  self->sessions = g_ptr_array_new_with_free_func (g_object_unref);
}

SpwWatchlist *
spw_watchlist_new (void)
{
  return g_object_new (SPW_TYPE_WATCHLIST, NULL);
}

static void
emit_updated (SpwWatchlist *self)
{
  g_signal_emit (self, updated_signal, 0);
}

static void
emit_changed (SpwWatchlist *self)
{
  g_signal_emit (self, changed_signal, 0);
  emit_updated (self);
}

static int
get_rank (SpwSessionProxy *session)
{
  static const int ranks[] = { [SPW_SOURCE_MACHINE] = 0,
                               [SPW_SOURCE_SYSROOT] = 1,
                               [SPW_SOURCE_REMOTE] = 2,
                               [SPW_SOURCE_DEMO] = 3 };

  return ranks[spw_session_proxy_get_kind (session)];
}

static int
compare_sessions (gconstpointer a, gconstpointer b)
{
  return get_rank (*(SpwSessionProxy **) a) - get_rank (*(SpwSessionProxy **) b);
}

/* It passes over a recording, whose troubles are long past. */
void
spw_watchlist_add (SpwWatchlist *self, SpwSessionProxy *session)
{
  if (spw_session_proxy_get_kind (session) == SPW_SOURCE_RECORDING)
    return;

  g_ptr_array_add (self->sessions, g_object_ref (session));
  g_ptr_array_sort (self->sessions, compare_sessions);
  g_signal_connect_object (session, "updated", G_CALLBACK (emit_updated), self, G_CONNECT_SWAPPED);
  emit_changed (self);
}

void
spw_watchlist_remove (SpwWatchlist *self, SpwSessionProxy *session)
{
  g_signal_handlers_disconnect_by_data (session, self);
  if (g_ptr_array_remove (self->sessions, session))
    emit_changed (self);
}

/* NULL past the last. The demo counts only while it is alone. */
SpwSessionProxy *
spw_watchlist_get (SpwWatchlist *self, guint index)
{
  if (index >= self->sessions->len ||
      (index > 0 && !spw_session_proxy_is_live (self->sessions->pdata[index])))
    return NULL;

  return g_ptr_array_index (self->sessions, index);
}

static double
get_pressure (SpwDevice *device)
{
  return spw_device_verdict_get_pressure (spw_device_get_verdict (device),
                                          spw_device_get_sample (device));
}

/* NULL if there is no GPU. Otherwise @session is set to its own. */
SpwDevice *
spw_watchlist_find_most_pressed (SpwWatchlist *self, SpwSessionProxy **session)
{
  SpwSessionProxy *each;
  SpwDevice *worst = NULL;

  for (guint i = 0; (each = spw_watchlist_get (self, i)) != NULL; i++)
    for (guint j = 0; j < g_list_model_get_n_items (spw_session_proxy_get_devices (each)); j++)
      {
        g_autoptr (SpwDevice) device =
            g_list_model_get_item (spw_session_proxy_get_devices (each), j);

        if (worst != NULL && get_pressure (device) <= get_pressure (worst))
          continue;

        worst = device;
        *session = each;
      }

  return worst;
}
