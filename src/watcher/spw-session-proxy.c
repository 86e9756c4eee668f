/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-session-proxy.h"

#include "base/platform/spw-loop.h"
#include "client/objects/spw-device-list.h"
#include "watcher/spw-session-relay.h"

struct _SpwSessionProxy
{
  GObject parent_instance;

  GMainContext *context;  /* the session's; NULL for the main thread's */
  SpwSessionRelay *relay; /* NULL once it is closed */

  /* These are touched only on the session's thread. */
  SpwSession *session;
  SpwNeedHandle *need;

  /* These never change. */
  SpwSourceKind kind;
  gboolean is_live;
  char *key;
  char *title;
  char *sysroot;
  SpwAgentLauncher launcher;
  gboolean can_act[SPW_N_ACTIONS];

  SpwSnapshot *snapshot;
  GListStore *devices;
  gboolean has_overflowed;
  gboolean has_history;
  char *history_problem;
  char *frozen_gpu;
  gint64 frozen_ms;
};

enum
{
  SIGNAL_UPDATED,
  SIGNAL_ENDED,
  SIGNAL_FROZEN,
  SIGNAL_HISTORY_CHANGED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];
static GParamSpec *problem_spec;

G_DEFINE_FINAL_TYPE (SpwSessionProxy, spw_session_proxy, G_TYPE_OBJECT)

static void
news_cb (const SpwNews *news, gpointer user_data)
{
  g_autoptr (SpwSessionProxy) self = g_object_ref (user_data);

  switch (news->kind)
    {
    case SPW_NEWS_SAMPLE:
      g_clear_pointer (&self->snapshot, spw_snapshot_unref);
      self->snapshot = spw_snapshot_ref (news->snapshot);
      for (guint i = 0; i < news->verdict->n_devices; i++)
        self->has_overflowed |= news->verdict->devices[i].spill == SPW_SPILL_SPILLING;
      spw_device_list_update (self->devices, news->snapshot, news->verdict);
      g_signal_emit (self, signals[SIGNAL_UPDATED], 0);
      break;

    case SPW_NEWS_ENDED:
      g_signal_emit (self, signals[SIGNAL_ENDED], 0, news->error);
      break;

    case SPW_NEWS_FROZEN:
      g_free (self->frozen_gpu);
      self->frozen_gpu = g_strdup (news->text);
      self->frozen_ms = news->time_ms;
      self->has_overflowed = TRUE;
      g_signal_emit (self, signals[SIGNAL_FROZEN], 0);
      break;

    case SPW_NEWS_HISTORY_CHANGED:
      self->has_history = news->history_is_on;
      g_signal_emit (self, signals[SIGNAL_HISTORY_CHANGED], 0);
      break;

    case SPW_NEWS_HISTORY_PROBLEM:
      g_free (self->history_problem);
      self->history_problem = g_strdup (news->text);
      g_object_notify_by_pspec (G_OBJECT (self), problem_spec);
      break;
    }
}

typedef struct
{
  SpwSessionProxy *self;
  SpwSessionFunc function;
  gpointer user_data;
  gboolean was_called;
} Call;

static void
call_cb (gpointer data)
{
  Call *call = data;

  call->was_called = !spw_session_is_closed (call->self->session);
  if (call->was_called)
    call->function (call->self->session, call->user_data);
}

/* Calls @function on the session's thread, and waits for it. Returns FALSE, without a call, once
 * the session has been closed. */
gboolean
spw_session_proxy_call (SpwSessionProxy *self, SpwSessionFunc function, gpointer user_data)
{
  Call call = { self, function, user_data };

  if (self->relay != NULL)
    spw_loop_call (self->context, call_cb, &call);

  return call.was_called;
}

static void
view_cb (SpwSession *session, gpointer self)
{
  spw_need_handle_change (SPW_SESSION_PROXY (self)->need, SPW_NEED_ALL);
  spw_session_relay_flush (SPW_SESSION_PROXY (self)->relay);
}

static void
unview_cb (SpwSession *session, gpointer self)
{
  spw_need_handle_change (SPW_SESSION_PROXY (self)->need, SPW_NEED_ALERTS);
}

/* While a window shows the session, every sample lists the processes afresh. */
void
spw_session_proxy_set_viewed (SpwSessionProxy *self, gboolean is_viewed)
{
  spw_session_proxy_call (self, is_viewed ? view_cb : unview_cb, self);
}

typedef struct
{
  SpwConfig *config;
  const char *key;
} Change;

static void
configure_cb (SpwSession *session, gpointer change)
{
  spw_monitor_configure (spw_session_get_monitor (session), ((Change *) change)->config,
                         ((Change *) change)->key);
}

static void
settings_changed_cb (SpwSessionProxy *self, const char *key, GSettings *settings)
{
  g_autoptr (SpwConfig) config = spw_config_read (settings, self->key);

  spw_session_proxy_call (self, configure_cb, &(Change){ config, key });
}

static void
close_cb (gpointer data)
{
  SpwSessionProxy *self = data;

  spw_session_relay_disconnect (self->relay, self->session);
  spw_session_close (self->session);
  g_clear_pointer (&self->need, spw_need_handle_free);
  g_clear_object (&self->session);
}

/* Closes the session, and waits for that. The proxy keeps what it last heard. */
void
spw_session_proxy_close (SpwSessionProxy *self)
{
  if (self->relay == NULL)
    return;

  spw_loop_call (self->context, close_cb, self);
  g_clear_pointer (&self->relay, spw_session_relay_free);
}

static void
spw_session_proxy_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_string (value, SPW_SESSION_PROXY (object)->history_problem);
}

static void
spw_session_proxy_finalize (GObject *object)
{
  SpwSessionProxy *self = SPW_SESSION_PROXY (object);

  spw_session_proxy_close (self);
  g_object_unref (self->devices);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_free (self->key);
  g_free (self->title);
  g_free (self->sysroot);
  g_free (self->launcher.host);
  g_free (self->launcher.command);
  g_free (self->history_problem);
  g_free (self->frozen_gpu);

  G_OBJECT_CLASS (spw_session_proxy_parent_class)->finalize (object);
}

static guint
create_signal (const char *name)
{
  return g_signal_new (name, SPW_TYPE_SESSION_PROXY, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                       G_TYPE_NONE, 0);
}

static void
spw_session_proxy_class_init (SpwSessionProxyClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = spw_session_proxy_get_property;
  object_class->finalize = spw_session_proxy_finalize;

  problem_spec = g_param_spec_string ("history-problem", NULL, NULL, NULL,
                                      G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, 1, problem_spec);

  signals[SIGNAL_UPDATED] = create_signal ("updated");
  signals[SIGNAL_FROZEN] = create_signal ("frozen");
  signals[SIGNAL_HISTORY_CHANGED] = create_signal ("history-changed");
  signals[SIGNAL_ENDED] = g_signal_new ("ended", SPW_TYPE_SESSION_PROXY, G_SIGNAL_RUN_LAST, 0, NULL,
                                        NULL, NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
spw_session_proxy_init (SpwSessionProxy *self)
{
  self->devices = g_list_store_new (SPW_TYPE_DEVICE);
  self->relay = spw_session_relay_new (news_cb, self);
}

typedef struct
{
  SpwSessionProxy *self;
  SpwSource *source;
  SpwConfig *config;
  const SpwOptions *options;
} Opening;

/* The main thread waits meanwhile, so this may set any member. */
static void
open_cb (gpointer data)
{
  const Opening *opening = data;
  SpwSessionProxy *self = opening->self;
  g_autoptr (SpwMonitor) monitor =
      spw_monitor_new (opening->source, opening->config, opening->options);

  self->session = spw_session_new (
      monitor, &(SpwSessionOptions){ .remembers = TRUE, .guard.acts_out_demo = TRUE });
  self->need = spw_source_hold_need (opening->source, SPW_NEED_ALERTS);
  self->has_history = spw_history_is_on (spw_session_get_history (self->session));
  spw_session_relay_connect (self->relay, self->session);
}

/* Makes a session for @source on the thread that runs @context, or with NULL on this one. From now
 * on @source belongs to that thread. The session has yet to be started. */
SpwSessionProxy *
spw_session_proxy_new (GMainContext *context,
                       SpwSource *source,
                       GSettings *settings,
                       const SpwOptions *options)
{
  SpwSessionProxy *self = g_object_new (SPW_TYPE_SESSION_PROXY, NULL);
  g_autoptr (SpwConfig) config = spw_config_read (settings, spw_source_get_key (source));

  self->context = context;
  self->kind = spw_source_get_kind (source);
  self->is_live = spw_source_is_live (source);
  self->key = g_strdup (spw_source_get_key (source));
  self->title = g_strdup (spw_source_get_title (source));
  if (spw_source_get_kind (source) == SPW_SOURCE_SYSROOT)
    self->sysroot = g_strdup (spw_source_get_place (source));
  if (spw_source_get_kind (source) == SPW_SOURCE_REMOTE)
    self->launcher = (SpwAgentLauncher){ g_strdup (spw_source_get_place (source)),
                                         spw_options_get_remote_command (options) };
  for (guint kind = 0; kind < SPW_N_ACTIONS; kind++)
    self->can_act[kind] = spw_source_can_act (source, kind);

  spw_loop_call (context, open_cb, &(Opening){ self, source, config, options });
  g_signal_connect_object (settings, "changed", G_CALLBACK (settings_changed_cb), self,
                           G_CONNECT_SWAPPED);

  return self;
}

SpwSnapshot *
spw_session_proxy_get_snapshot (SpwSessionProxy *self)
{
  return self->snapshot;
}

GListModel *
spw_session_proxy_get_devices (SpwSessionProxy *self)
{
  return G_LIST_MODEL (self->devices);
}

SpwDevice *
spw_session_proxy_find_device (SpwSessionProxy *self, const char *id)
{
  return spw_device_list_find (G_LIST_MODEL (self->devices), id);
}

const char *
spw_session_proxy_get_key (SpwSessionProxy *self)
{
  return self->key;
}

const char *
spw_session_proxy_get_title (SpwSessionProxy *self)
{
  return self->title;
}

/* NULL unless it is another machine's. */
const char *
spw_session_proxy_get_host (SpwSessionProxy *self)
{
  return self->launcher.host;
}

SpwSourceKind
spw_session_proxy_get_kind (SpwSessionProxy *self)
{
  return self->kind;
}

gboolean
spw_session_proxy_is_live (SpwSessionProxy *self)
{
  return self->is_live;
}

gboolean
spw_session_proxy_is_demo (SpwSessionProxy *self)
{
  return self->kind == SPW_SOURCE_DEMO || (self->snapshot != NULL && self->snapshot->demo);
}

gboolean
spw_session_proxy_can_act (SpwSessionProxy *self, SpwActionKind kind)
{
  return self->can_act[kind];
}

/* Whether a GPU has spilled in this run, or the last run ended in a freeze. */
gboolean
spw_session_proxy_has_overflowed (SpwSessionProxy *self)
{
  return self->has_overflowed;
}

/* Whether the history is turned on. */
gboolean
spw_session_proxy_has_history (SpwSessionProxy *self)
{
  return self->has_history;
}

/* The source of a recording that plays on the main thread, where a player can drive it; else NULL.
 */
SpwSource *
spw_session_proxy_get_replay (SpwSessionProxy *self)
{
  return self->context == NULL && self->session != NULL ? spw_session_get_source (self->session)
                                                        : NULL;
}

/* When the last run stopped, once ::frozen has been emitted. */
gint64
spw_session_proxy_get_freeze_ms (SpwSessionProxy *self)
{
  return self->frozen_gpu != NULL ? self->frozen_ms : 0;
}

/* The id of the GPU that the last run stopped on, and when; NULL if it did not, or once that is
 * taken. */
char *
spw_session_proxy_take_freeze (SpwSessionProxy *self, gint64 *time_ms)
{
  *time_ms = self->frozen_ms;
  return g_steal_pointer (&self->frozen_gpu);
}

/* The way to a spillwayctl on the source's machine, which for a recording is this one. */
const SpwAgentLauncher *
spw_session_proxy_get_launcher (SpwSessionProxy *self)
{
  return &self->launcher;
}

/* NULL unless the source is one. */
const char *
spw_session_proxy_get_sysroot (SpwSessionProxy *self)
{
  return self->sysroot;
}
