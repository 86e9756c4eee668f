/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-session-relay.h"

/* About what the graphs show. A main thread that is further behind misses samples. */
#define MAX_QUEUED_SAMPLES 130

/* Ref-counted: each letter on its way holds a reference. */
struct _SpwSessionRelay
{
  SpwNewsFunc callback; /* the main thread's; NULL once nobody listens */
  gpointer user_data;
  int n_queued; /* atomic */
  GArray *held; /* the session's: the SpwNews that wait for the next letter; nullable */
};

typedef struct
{
  SpwSessionRelay *relay;
  GArray *news; /* of SpwNews */
} Letter;

static void
news_clear (gpointer data)
{
  SpwNews *news = data;

  g_clear_pointer (&news->snapshot, spw_snapshot_unref);
  g_clear_pointer (&news->verdict, spw_verdict_unref);
  g_clear_error (&news->error);
  g_free (news->text);
}

SpwSessionRelay *
spw_session_relay_new (SpwNewsFunc callback, gpointer user_data)
{
  SpwSessionRelay *self = g_atomic_rc_box_new0 (SpwSessionRelay);

  self->callback = callback;
  self->user_data = user_data;
  return self;
}

/* Disconnect it first. The callback is not called again. */
void
spw_session_relay_free (SpwSessionRelay *self)
{
  self->callback = NULL;
  g_atomic_rc_box_release (self);
}

static gboolean
deliver_cb (gpointer data)
{
  Letter *letter = data;

  for (guint i = 0; i < letter->news->len && letter->relay->callback != NULL; i++)
    letter->relay->callback (&g_array_index (letter->news, SpwNews, i), letter->relay->user_data);

  g_atomic_int_add (&letter->relay->n_queued, -(int) letter->news->len);
  g_atomic_rc_box_release (letter->relay);
  g_array_unref (letter->news);
  g_free (letter);

  return G_SOURCE_REMOVE;
}

/* Sends the samples that were held back as no news. On the main thread itself they are delivered at
 * once. */
void
spw_session_relay_flush (SpwSessionRelay *self)
{
  Letter letter;

  if (self->held == NULL)
    return;

  letter = (Letter){ g_atomic_rc_box_acquire (self), g_steal_pointer (&self->held) };
  g_main_context_invoke (g_main_context_default (), deliver_cb, g_memdup2 (&letter, sizeof letter));
}

/* Takes what @news points at. */
static void
hold (SpwSessionRelay *self, SpwNews news)
{
  if (self->held == NULL)
    {
      self->held = g_array_new (FALSE, FALSE, sizeof (SpwNews));
      g_array_set_clear_func (self->held, news_clear);
    }

  g_array_append_val (self->held, news);
  g_atomic_int_inc (&self->n_queued);
}

static void
post (SpwSessionRelay *self, SpwNews news)
{
  hold (self, news);
  spw_session_relay_flush (self);
}

/* The graphs need every sample, but not at once. */
static void
updated_cb (SpwSessionRelay *self, SpwMonitor *monitor)
{
  if (g_atomic_int_get (&self->n_queued) < MAX_QUEUED_SAMPLES)
    hold (self, (SpwNews){ SPW_NEWS_SAMPLE, spw_snapshot_ref (spw_monitor_get_snapshot (monitor)),
                           spw_verdict_ref (spw_monitor_get_verdict (monitor)) });
  if (spw_monitor_has_news (monitor))
    spw_session_relay_flush (self);
}

static void
ended_cb (SpwSessionRelay *self, const GError *error)
{
  post (self, (SpwNews){ SPW_NEWS_ENDED, .error = error != NULL ? g_error_copy (error) : NULL });
}

static void
frozen_cb (SpwSessionRelay *self, const char *gpu_id, gint64 time_ms)
{
  post (self, (SpwNews){ SPW_NEWS_FROZEN, .text = g_strdup (gpu_id), .time_ms = time_ms });
}

static void
history_changed_cb (SpwSessionRelay *self, SpwHistory *history)
{
  post (self, (SpwNews){ SPW_NEWS_HISTORY_CHANGED, .history_is_on = spw_history_is_on (history) });
}

static void
history_problem_cb (SpwSessionRelay *self, GParamSpec *pspec, SpwHistory *history)
{
  post (self, (SpwNews){ SPW_NEWS_HISTORY_PROBLEM,
                         .text = g_strdup (spw_history_get_problem (history)) });
}

/* @session has a history. */
void
spw_session_relay_connect (SpwSessionRelay *self, SpwSession *session)
{
  SpwMonitor *monitor = spw_session_get_monitor (session);
  SpwHistory *history = spw_session_get_history (session);

  g_signal_connect_swapped (monitor, "updated", G_CALLBACK (updated_cb), self);
  g_signal_connect_swapped (monitor, "ended", G_CALLBACK (ended_cb), self);
  g_signal_connect_swapped (history, "frozen", G_CALLBACK (frozen_cb), self);
  g_signal_connect_swapped (history, "changed", G_CALLBACK (history_changed_cb), self);
  g_signal_connect_swapped (history, "notify::problem", G_CALLBACK (history_problem_cb), self);
}

void
spw_session_relay_disconnect (SpwSessionRelay *self, SpwSession *session)
{
  g_signal_handlers_disconnect_by_data (spw_session_get_monitor (session), self);
  g_signal_handlers_disconnect_by_data (spw_session_get_history (session), self);
  g_clear_pointer (&self->held, g_array_unref);
}
