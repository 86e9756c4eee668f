/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-session.h"

#include "client/spw-options.h"
#include "history/store/spw-store-path.h"
#include "watcher/guard/spw-guard.h"
#include "watcher/spw-alert-command.h"
#include "watcher/spw-job-watch.h"
#include "watcher/spw-load-watch.h"

/* Without settings, and with no client that names one. */
#define DEFAULT_INTERVAL_S 1.0

struct _SpwSession
{
  GObject parent_instance;

  SpwSessionKind kind;
  SpwMonitor *monitor;
  GPtrArray *subscriptions; /* borrowed */
  GPtrArray *details;       /* a SpwDetailHandle for each of those */
  SpwServerConfig *servers; /* nullable */
  SpwGuard *guard;
  SpwHistory *history; /* nullable, as are the next three */
  SpwJobWatch *jobs;
  SpwLoadWatch *loads;
  SpwAlertCommand *alert;
  GPtrArray *remedies; /* that wait until their sample's events are told; NULL between samples */
  SpwSessionState state;
  gint64 sampled_us;
  gboolean has_started;
  gboolean is_closed;
};

enum
{
  SIGNAL_SAMPLED,
  SIGNAL_EVENT,
  SIGNAL_STATE_CHANGED,
  SIGNAL_ALERT_FAILED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpwSession, spw_session, G_TYPE_OBJECT)

static SpwSourceKind
get_source_kind (SpwSession *self)
{
  return spw_source_get_kind (spw_session_get_source (self));
}

static void
emit_state (SpwSession *self)
{
  g_signal_emit (self, signals[SIGNAL_STATE_CHANGED], 0);
}

static void
emit_event (SpwSession *self, SpwEvent event)
{
  spw_event_fill_in (&event, self->monitor);
  if (self->alert != NULL &&
      (event.job != NULL || (event.remedy != NULL && !event.remedy->is_dry_run)))
    spw_alert_command_run (self->alert, &event);
  g_signal_emit (self, signals[SIGNAL_EVENT], 0, &event);
}

static void
job_event_cb (gpointer self, SpwEvent event)
{
  emit_event (self, event);
}

/* Keeps the list of what the guard holds paused. A process that has gone is dropped on the way. */
static void
follow_pauses (SpwSession *self, const SpwRemedy *remedy)
{
  g_auto (GStrv) before = g_steal_pointer (&self->state.paused);
  g_autofree char *pid = g_strdup_printf ("%" G_GINT64_FORMAT, remedy->pid);
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);

  for (guint i = 0; before != NULL && before[i] != NULL; i++)
    if (!g_str_equal (before[i], pid) &&
        spw_snapshot_find_process (snapshot, g_ascii_strtoll (before[i], NULL, 10)) != NULL)
      spw_words_add (&self->state.paused, before[i]);

  if (remedy->kind == SPW_REMEDY_PAUSE)
    spw_words_add (&self->state.paused, pid);
  emit_state (self);
}

/* Emits an event for a remedy of its own guard, or of the watcher's. It needs a sample. */
void
spw_session_tell_remedy (SpwSession *self, const SpwRemedy *remedy)
{
  SpwEventKind kind = remedy->kind != SPW_REMEDY_NONE ? SPW_EVENT_REMEDY : SPW_EVENT_GUARD;

  if (spw_monitor_get_snapshot (self->monitor) != NULL)
    emit_event (self, (SpwEvent){ .kind = kind, .device_id = remedy->device_id, .remedy = remedy });
}

static void
acted_cb (SpwSession *self, const SpwRemedy *remedy)
{
  if (self->remedies != NULL)
    {
      g_ptr_array_add (self->remedies, spw_remedy_copy (remedy));
      return;
    }

  /* The end of a job is no deed of the guard's, and the job's own record has it. */
  if (self->history != NULL && remedy->cause != SPW_CAUSE_EXIT)
    spw_history_record_remedy (self->history, remedy);
  if (remedy->kind != SPW_REMEDY_NONE && !remedy->is_dry_run)
    follow_pauses (self, remedy);
  spw_session_tell_remedy (self, remedy);
}

/* Turns each index into an id, which goes on meaning the same GPU when another comes or goes. */
static void
resolve_gpus (SpwSession *self, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < self->subscriptions->len; i++)
    {
      SpwSubscription *client = g_ptr_array_index (self->subscriptions, i);
      g_autofree char *id = client->gpu != NULL ? spw_find_gpu (snapshot, client->gpu, NULL) : NULL;

      if (id == NULL || g_str_equal (id, client->gpu))
        continue;

      g_free (client->gpu);
      client->gpu = g_steal_pointer (&id);
      spw_guard_configure (self->guard, self->subscriptions);
    }
}

static gboolean
is_restless (const SpwVerdict *verdict)
{
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].is_restless)
      return TRUE;

  return FALSE;
}

/* Acts on a sample. The guard comes first, since anything after it may wait for a disk. What it has
 * done is told last, after the events that it answers. */
static void
updated_cb (SpwSession *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);
  g_autoptr (GPtrArray) remedies =
      g_ptr_array_new_with_free_func ((GDestroyNotify) spw_remedy_free);
  gboolean is_guard_restless;

  self->sampled_us = g_get_monotonic_time ();
  resolve_gpus (self, snapshot);
  self->remedies = remedies;
  is_guard_restless = spw_guard_judge (self->guard);
  self->remedies = NULL;

  if (self->kind == SPW_SESSION_WATCHER)
    spw_source_set_hurried (spw_session_get_source (self),
                            is_guard_restless || is_restless (verdict));
  if (self->jobs != NULL)
    spw_job_watch_follow (self->jobs, snapshot);
  if (self->history != NULL)
    spw_history_record (self->history, snapshot, verdict);
  if (self->alert != NULL)
    spw_alert_command_follow (self->alert);
  g_signal_emit (self, signals[SIGNAL_SAMPLED], 0);

  for (guint i = 0; i < verdict->events->len; i++)
    {
      const SpwEpisodeEvent *event = &g_array_index (verdict->events, SpwEpisodeEvent, i);

      emit_event (
          self,
          (SpwEvent){ .kind = event->kind, .device_id = event->device_id, .model = event->model });
    }
  for (guint i = 0; i < remedies->len; i++)
    acted_cb (self, remedies->pdata[i]);

  if (self->loads != NULL)
    spw_load_watch_follow (self->loads);
}

/* Whether any subscription has the role @least, or a later one. */
gboolean
spw_session_has_role (SpwSession *self, SpwRole least)
{
  for (guint i = 0; i < self->subscriptions->len; i++)
    if (((SpwSubscription *) self->subscriptions->pdata[i])->role >= least)
      return TRUE;

  return FALSE;
}

/* Whether a client has a window. With @shows_processes, only the full window counts. */
gboolean
spw_session_has_window (SpwSession *self, gboolean shows_processes)
{
  for (guint i = 0; i < self->subscriptions->len; i++)
    {
      const SpwSubscription *client = g_ptr_array_index (self->subscriptions, i);

      if (client->has_window && (!shows_processes || client->detail == SPW_DETAIL_ALL))
        return TRUE;
    }

  return FALSE;
}

/* Samples as often and as fully as any client wants, and asks all of their servers. */
static void
meet_subscriptions (SpwSession *self)
{
  double stored_s = spw_monitor_get_config (self->monitor)->interval_s;
  g_autoptr (SpwServerConfig) servers = spw_server_config_new ();
  g_autoptr (GPtrArray) details_before = self->details;
  SpwSubscription all = { .interval_s = SPW_INTERVAL_MAX_S, .servers = servers };

  spw_server_config_merge (servers, self->servers);
  self->details = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_detail_handle_free);
  for (guint i = 0; i < self->subscriptions->len; i++)
    {
      const SpwSubscription *client = g_ptr_array_index (self->subscriptions, i);
      double interval_s = client->interval_s > 0 ? client->interval_s : stored_s;

      g_ptr_array_add (self->details,
                       spw_source_request_detail (spw_session_get_source (self), client->detail));
      all.interval_s = MIN (all.interval_s, interval_s > 0 ? interval_s : DEFAULT_INTERVAL_S);
      spw_server_config_merge (servers, client->servers);
      if (client->is_own || client->role >= SPW_ROLE_APP ||
          spw_subscription_asks_for_guard (client))
        spw_thresholds_merge (&all.thresholds, &client->thresholds);
    }

  spw_monitor_override (self->monitor, &all);
}

/* Turns the history on or off. Another machine can be watched for months, so its history in memory
 * lasts only as long as a window. */
static void
update_history (SpwSession *self)
{
  gboolean is_on = TRUE, was_on = spw_history_is_on (self->history);

  if (get_source_kind (self) == SPW_SOURCE_MACHINE)
    is_on = spw_monitor_get_config (self->monitor)->keeps_history;
  else if (get_source_kind (self) == SPW_SOURCE_SYSROOT)
    is_on = was_on || spw_session_has_role (self, SPW_ROLE_APP);
  else if (get_source_kind (self) == SPW_SOURCE_REMOTE)
    is_on = spw_session_has_window (self, FALSE);

  spw_history_set_on (self->history, is_on);
  if (was_on && !is_on && get_source_kind (self) == SPW_SOURCE_REMOTE)
    spw_history_clear (self->history);
}

/* NULL unless this session's guard is the one that guards the machine, or plays it in the demo. */
static const char *
get_guard_name (SpwSession *self)
{
  gboolean is_local_watcher =
      self->kind == SPW_SESSION_WATCHER && get_source_kind (self) != SPW_SOURCE_REMOTE;

  if (!is_local_watcher && get_source_kind (self) != SPW_SOURCE_DEMO)
    return NULL;

  return spw_guard_mode_to_string (spw_guard_get_mode (self->guard));
}

static void
configure (SpwSession *self)
{
  gboolean stays = spw_session_has_role (self, SPW_ROLE_BACKGROUND);

  if (self->is_closed || self->subscriptions->len == 0)
    return;

  if (self->kind == SPW_SESSION_WATCHER || self->kind == SPW_SESSION_AGENT)
    meet_subscriptions (self);
  if (self->history != NULL && self->kind != SPW_SESSION_AGENT)
    update_history (self);
  spw_guard_configure (self->guard, self->subscriptions);

  if (self->state.stays != stays || g_strcmp0 (self->state.guard, get_guard_name (self)) != 0)
    {
      g_free (self->state.guard);
      self->state.guard = g_strdup (get_guard_name (self));
      self->state.stays = stays;
      emit_state (self);
    }
}

/* Puts the subscription @after in the place of @before. Either is nullable, and both stay the
 * caller's. The first subscription of a watcher or an agent starts the source. */
void
spw_session_resubscribe (SpwSession *self, SpwSubscription *before, SpwSubscription *after)
{
  g_return_if_fail (SPW_IS_SESSION (self));

  g_ptr_array_remove (self->subscriptions, before);
  if (after != NULL)
    g_ptr_array_add (self->subscriptions, after);
  configure (self);

  if (self->has_started || self->is_closed ||
      (self->kind != SPW_SESSION_WATCHER && self->kind != SPW_SESSION_AGENT))
    return;

  self->has_started = TRUE;
  spw_source_start (spw_session_get_source (self), SPW_PACE_STEADY);
}

static void
history_changed_cb (SpwSession *self)
{
  self->state.has_history = spw_history_is_on (self->history);
  self->state.history_changes++;
  emit_state (self);
}

static void
history_problem_cb (SpwSession *self)
{
  g_free (self->state.history_problem);
  self->state.history_problem = g_strdup (spw_history_get_problem (self->history));
  emit_state (self);
}

static void
frozen_cb (SpwSession *self, const char *gpu_id, gint64 time_ms)
{
  g_free (self->state.frozen_gpu);
  self->state.frozen_gpu = g_strdup (gpu_id);
  self->state.frozen_ms = time_ms;
  emit_state (self);
}

/* Call it once a window has shown the freeze. */
void
spw_session_forget_freeze (SpwSession *self)
{
  frozen_cb (self, NULL, 0);
}

static void
alert_failed_cb (SpwSession *self, const char *sentence)
{
  g_signal_emit (self, signals[SIGNAL_ALERT_FAILED], 0, sentence);
}

/* Tells the end of each open episode, for when watching stops. */
static void
end_episodes (SpwSession *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);

  if (snapshot == NULL || !spw_source_is_live (spw_session_get_source (self)))
    return;

  if (self->alert != NULL)
    spw_alert_command_end_episodes (self->alert);
  for (guint i = 0; i < snapshot->devices->len; i++)
    if (spw_monitor_get_verdict (self->monitor)->devices[i].severity != SPW_SEVERITY_NONE)
      emit_event (self,
                  (SpwEvent){ .kind = SPW_EVENT_END,
                              .device_id = ((SpwDeviceSample *) snapshot->devices->pdata[i])->id });
}

/* Leaves the episodes that the alert command has been told of to the next watcher. Returns FALSE if
 * there are none. */
gboolean
spw_session_offer_episodes (SpwSession *self)
{
  return spw_told_episodes_offer (spw_alert_command_get_episodes (self->alert));
}

/* Blocks until a watcher has taken them, or else ends them at @deadline_us. */
void
spw_session_end_unless_taken (SpwSession *self, gint64 deadline_us)
{
  if (spw_told_episodes_take_back (spw_alert_command_get_episodes (self->alert), deadline_us))
    end_episodes (self);
}

/* Stops in good order, so that the next start suspects no freeze. Open episodes end, unless it
 * @has_successor. It may wait a moment for the disk. A second call does nothing. */
void
spw_session_close (SpwSession *self, gboolean has_successor)
{
  if (self->is_closed)
    return;

  self->is_closed = TRUE;
  spw_source_stop (spw_session_get_source (self));
  spw_guard_close (self->guard);
  g_clear_pointer (&self->loads, spw_load_watch_free);
  g_clear_pointer (&self->jobs, spw_job_watch_close);
  if (!has_successor)
    end_episodes (self);
  if (self->history != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->history, self);
      self->state.has_history = FALSE;
      spw_history_close (self->history);
    }
}

static void
spw_session_dispose (GObject *object)
{
  SpwSession *self = SPW_SESSION (object);

  spw_session_close (self, FALSE);
  g_clear_object (&self->guard);
  g_clear_object (&self->alert);
  g_clear_object (&self->history);
  g_ptr_array_set_size (self->details, 0);
  g_clear_object (&self->monitor);

  G_OBJECT_CLASS (spw_session_parent_class)->dispose (object);
}

static void
spw_session_finalize (GObject *object)
{
  SpwSession *self = SPW_SESSION (object);

  g_clear_pointer (&self->servers, spw_server_config_unref);
  g_ptr_array_unref (self->subscriptions);
  g_ptr_array_unref (self->details);
  spw_fields_clear (spw_session_state_fields, &self->state);

  G_OBJECT_CLASS (spw_session_parent_class)->finalize (object);
}

static guint
create_signal (const char *name, GType parameter)
{
  return g_signal_new (name, SPW_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                       parameter != G_TYPE_NONE, parameter);
}

static void
spw_session_class_init (SpwSessionClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = spw_session_dispose;
  G_OBJECT_CLASS (klass)->finalize = spw_session_finalize;

  signals[SIGNAL_SAMPLED] = create_signal ("sampled", G_TYPE_NONE);
  signals[SIGNAL_EVENT] = create_signal ("event", G_TYPE_POINTER);
  signals[SIGNAL_STATE_CHANGED] = create_signal ("state-changed", G_TYPE_NONE);
  signals[SIGNAL_ALERT_FAILED] = create_signal ("alert-failed", G_TYPE_STRING);
}

static void
spw_session_init (SpwSession *self)
{
  self->subscriptions = g_ptr_array_new ();
  self->details = g_ptr_array_new ();
}

static void
listen_to (SpwSession *self, gpointer object, const char *signal, GCallback callback)
{
  if (object != NULL)
    g_signal_connect_object (object, signal, callback, self, G_CONNECT_SWAPPED);
}

static SpwGuardRun
choose_guard_run (SpwSession *self)
{
  if (self->kind == SPW_SESSION_WATCHER)
    return SPW_GUARD_RUN_REAL;
  if (self->kind == SPW_SESSION_PLAYER && get_source_kind (self) == SPW_SOURCE_DEMO)
    return SPW_GUARD_RUN_DEMO;

  return SPW_GUARD_RUN_DRY;
}

/* Nullable. Only this machine has a store, and other sources get one in memory. */
static SpwHistory *
create_history (SpwSession *self, gboolean continues)
{
  gboolean has_store = get_source_kind (self) == SPW_SOURCE_MACHINE;
  g_autofree char *path = NULL;

  if (self->kind == SPW_SESSION_SERVE)
    return NULL;

  if (has_store)
    path = self->kind == SPW_SESSION_WATCHER ? spw_store_path_adopt () : spw_store_path_find ();

  return spw_history_new (path, continues && has_store);
}

/* The source of @monitor has not been started. */
SpwSession *
spw_session_new (SpwMonitor *monitor, const SpwSessionOptions *options)
{
  SpwSession *self = g_object_new (SPW_TYPE_SESSION, NULL);
  SpwSource *source = spw_monitor_get_source (monitor);
  gboolean is_watcher = options->kind == SPW_SESSION_WATCHER;

  self->kind = options->kind;
  self->monitor = g_object_ref (monitor);
  self->servers = options->servers != NULL ? spw_server_config_ref (options->servers) : NULL;
  self->state.can_signal = spw_source_can_act (source, SPW_ACTION_PAUSE);
  self->guard = spw_guard_new (monitor, choose_guard_run (self));
  self->history = create_history (self, options->continues);
  if (self->kind != SPW_SESSION_AGENT)
    self->jobs = spw_job_watch_new (self->history, job_event_cb, self);
  if (self->jobs != NULL && get_source_kind (self) == SPW_SOURCE_MACHINE)
    spw_job_watch_resume (self->jobs);
  if (is_watcher && get_source_kind (self) != SPW_SOURCE_REMOTE)
    self->loads = spw_load_watch_new (
        monitor, get_source_kind (self) == SPW_SOURCE_MACHINE ? self->history : NULL);

  /* A recording's events are long past. */
  if (is_watcher || (options->alert_command != NULL && spw_source_is_live (source)))
    self->alert = spw_alert_command_new (monitor, self->subscriptions, options->alert_command,
                                         options->episodes_path);

  listen_to (self, monitor, "updated", G_CALLBACK (updated_cb));
  listen_to (self, monitor, "configured", G_CALLBACK (configure));
  listen_to (self, self->history, "changed", G_CALLBACK (history_changed_cb));
  listen_to (self, self->history, "notify::problem", G_CALLBACK (history_problem_cb));
  listen_to (self, self->history, "frozen", G_CALLBACK (frozen_cb));
  listen_to (self, self->guard, "acted", G_CALLBACK (acted_cb));
  listen_to (self, self->alert, "failed", G_CALLBACK (alert_failed_cb));

  return self;
}

SpwMonitor *
spw_session_get_monitor (SpwSession *self)
{
  return self->monitor;
}

SpwSource *
spw_session_get_source (SpwSession *self)
{
  return spw_monitor_get_source (self->monitor);
}

SpwHistory *
spw_session_get_history (SpwSession *self)
{
  return self->history;
}

const SpwSessionState *
spw_session_get_state (SpwSession *self)
{
  return &self->state;
}

/* What ::alert-failed has told since the command last succeeded, or NULL. */
const char *
spw_session_get_alert_failure (SpwSession *self)
{
  return self->alert != NULL ? spw_alert_command_get_failure (self->alert) : NULL;
}

/* The time since its last sample, in milliseconds. */
gint64
spw_session_get_age_ms (SpwSession *self)
{
  return (g_get_monotonic_time () - self->sampled_us) / G_TIME_SPAN_MILLISECOND;
}
