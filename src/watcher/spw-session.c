/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-session.h"

#include "history/store/spw-store-path.h"
#include "watcher/spw-alert-command.h"
#include "watcher/spw-load-watch.h"

struct _SpwSession
{
  GObject parent_instance;

  SpwMonitor *monitor;
  SpwNeedHandle *need;
  SpwGuard *guard;
  SpwHistory *history;    /* nullable */
  SpwLoadWatch *loads;    /* NULL unless the processes are on this machine */
  SpwAlertCommand *alert; /* NULL for a recording, whose events are long past */
  GHashTable *told;       /* the history's problems so far */
  gboolean is_closed;
  gboolean has_window;

  char *only_gpu;
  char *alert_command;
  guint alert_events;
};

enum
{
  SIGNAL_EVENT,
  SIGNAL_HISTORY_FAILED,
  SIGNAL_ALERT_FAILED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpwSession, spw_session, G_TYPE_OBJECT)

/* @event has its kind, its device's id, and any model or remedy. */
static void
emit_event (SpwSession *self, SpwEvent event)
{
  g_autoptr (SpwDeviceSample) gone = spw_device_sample_new ();
  SpwDeviceVerdict unknown = { .level = SPW_LEVEL_UNKNOWN, .full_in_s = NAN };
  guint index;

  if (self->only_gpu != NULL && !g_str_equal (self->only_gpu, event.device_id))
    return;

  event.source = spw_source_get_key (spw_session_get_source (self));
  event.snapshot = spw_monitor_get_snapshot (self->monitor);
  event.device = gone;
  event.verdict = &unknown;
  if (spw_snapshot_find_device (event.snapshot, event.device_id, &index))
    {
      event.device = g_ptr_array_index (event.snapshot->devices, index);
      event.verdict = &spw_monitor_get_verdict (self->monitor)->devices[index];
    }

  if (self->alert != NULL && (event.remedy == NULL || !event.remedy->is_dry_run))
    spw_alert_command_run (self->alert, &event);
  g_signal_emit (self, signals[SIGNAL_EVENT], 0, &event);
}

/* Turns an index into an id, which goes on meaning the same GPU when another comes or goes. */
static void
resolve_only_gpu (SpwSession *self, const SpwSnapshot *snapshot)
{
  char *id = self->only_gpu != NULL ? spw_find_gpu (snapshot, self->only_gpu, NULL) : NULL;

  if (id == NULL)
    return;

  g_free (self->only_gpu);
  self->only_gpu = id;
}

static void
acted_cb (SpwSession *self, const SpwRemedy *remedy)
{
  if (self->history != NULL)
    spw_history_record_remedy (self->history, remedy);

  emit_event (self,
              (SpwEvent){ remedy->kind != SPW_REMEDY_NONE ? SPW_EVENT_REMEDY : SPW_EVENT_GUARD,
                          remedy->device_id, .remedy = remedy });
}

static gboolean
is_restless (const SpwVerdict *verdict)
{
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].is_restless)
      return TRUE;

  return FALSE;
}

static void
updated_cb (SpwSession *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);

  if (self->loads != NULL)
    spw_load_watch_follow (self->loads);
  if (self->history != NULL)
    spw_history_record (self->history, snapshot, verdict);

  resolve_only_gpu (self, snapshot);
  for (guint i = 0; i < verdict->events->len; i++)
    {
      const SpwEpisodeEvent *event = &g_array_index (verdict->events, SpwEpisodeEvent, i);

      emit_event (self, (SpwEvent){ event->kind, event->device_id, event->model });
    }

  spw_guard_judge (self->guard, self->only_gpu);
  spw_source_set_hurried (spw_session_get_source (self), is_restless (verdict));
}

static gboolean
has_store (SpwSession *self)
{
  return spw_source_get_kind (spw_session_get_source (self)) == SPW_SOURCE_MACHINE;
}

/* Another machine can be watched for months, so its history in RAM lasts only as its window does.
 */
static gboolean
keeps_history (SpwSession *self)
{
  if (has_store (self))
    return spw_monitor_get_config (self->monitor)->keeps_history;

  return self->has_window ||
         spw_source_get_kind (spw_session_get_source (self)) != SPW_SOURCE_REMOTE;
}

void
spw_session_set_has_window (SpwSession *self, gboolean has_window)
{
  self->has_window = has_window;
  if (self->history == NULL || has_store (self))
    return;

  spw_history_set_on (self->history, keeps_history (self));
  if (!keeps_history (self))
    spw_history_clear (self->history);
}

static void
configured_cb (SpwSession *self)
{
  const SpwConfig *config = spw_monitor_get_config (self->monitor);

  if (!self->is_closed)
    spw_guard_configure (self->guard);
  if (self->history != NULL)
    spw_history_set_on (self->history, keeps_history (self));
  if (self->alert != NULL)
    spw_alert_command_configure (
        self->alert, self->alert_command != NULL ? self->alert_command : config->alert_command,
        self->alert_events != 0 ? self->alert_events : config->alert_events);
}

static void
history_problem_cb (SpwSession *self)
{
  const char *problem = spw_history_get_problem (self->history);

  if (problem != NULL && g_hash_table_add (self->told, g_strdup (problem)))
    g_signal_emit (self, signals[SIGNAL_HISTORY_FAILED], 0, problem);
}

static void
alert_failed_cb (SpwSession *self, const char *sentence)
{
  g_signal_emit (self, signals[SIGNAL_ALERT_FAILED], 0, sentence);
}

/* Ends the episodes that are open, so that the alert command can undo what it did. */
static void
end_episodes (SpwSession *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);

  for (guint i = 0; snapshot != NULL && i < snapshot->devices->len; i++)
    if (spw_monitor_get_verdict (self->monitor)->devices[i].severity != SPW_SEVERITY_NONE)
      emit_event (
          self, (SpwEvent){ SPW_EVENT_END, ((SpwDeviceSample *) snapshot->devices->pdata[i])->id });
}

/* Stops in good order, so that the next start suspects no freeze. It may wait a moment for the
 * disk. A second call does nothing. */
void
spw_session_close (SpwSession *self)
{
  if (self->is_closed)
    return;

  self->is_closed = TRUE;
  spw_source_stop (spw_session_get_source (self));
  if (self->alert != NULL)
    spw_alert_command_close (self->alert);
  spw_guard_close (self->guard);
  g_clear_pointer (&self->loads, spw_load_watch_free);
  if (self->alert != NULL)
    end_episodes (self);
  if (self->history != NULL)
    spw_history_close (self->history);
}

gboolean
spw_session_is_closed (SpwSession *self)
{
  return self->is_closed;
}

void
spw_session_start (SpwSession *self, SpwPace pace)
{
  g_return_if_fail (!self->is_closed);

  spw_source_start (spw_session_get_source (self), pace);
}

static void
spw_session_dispose (GObject *object)
{
  SpwSession *self = SPW_SESSION (object);

  spw_session_close (self);
  g_clear_object (&self->guard);
  g_clear_object (&self->alert);
  g_clear_object (&self->history);
  g_clear_pointer (&self->need, spw_need_handle_free);
  g_clear_object (&self->monitor);

  G_OBJECT_CLASS (spw_session_parent_class)->dispose (object);
}

static void
spw_session_finalize (GObject *object)
{
  SpwSession *self = SPW_SESSION (object);

  g_hash_table_unref (self->told);
  g_free (self->only_gpu);
  g_free (self->alert_command);

  G_OBJECT_CLASS (spw_session_parent_class)->finalize (object);
}

static guint
create_signal (const char *name, GType parameter)
{
  return g_signal_new (name, SPW_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                       1, parameter);
}

static void
spw_session_class_init (SpwSessionClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = spw_session_dispose;
  G_OBJECT_CLASS (klass)->finalize = spw_session_finalize;

  signals[SIGNAL_EVENT] = create_signal ("event", G_TYPE_POINTER);
  signals[SIGNAL_HISTORY_FAILED] = create_signal ("history-failed", G_TYPE_STRING);
  signals[SIGNAL_ALERT_FAILED] = create_signal ("alert-failed", G_TYPE_STRING);
}

static void
spw_session_init (SpwSession *self)
{
  self->told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static void
listen_to (SpwSession *self, gpointer object, const char *signal, GCallback callback)
{
  if (object != NULL)
    g_signal_connect_object (object, signal, callback, self, G_CONNECT_SWAPPED);
}

/* The source of @monitor has not been started. */
SpwSession *
spw_session_new (SpwMonitor *monitor, const SpwSessionOptions *options)
{
  SpwSession *self = g_object_new (SPW_TYPE_SESSION, NULL);
  SpwSource *source = spw_monitor_get_source (monitor);
  g_autofree char *store = NULL;

  self->monitor = g_object_ref (monitor);
  self->need = spw_source_hold_need (source, SPW_NEED_ALERTS);
  self->guard = spw_guard_new (monitor, &options->guard);
  self->only_gpu = g_strdup (options->only_gpu);
  self->alert_command = g_strdup (options->alert_command);
  self->alert_events = options->alert_events;
  if (has_store (self))
    store = spw_store_path_adopt ();
  if (has_store (self) || options->remembers)
    self->history = spw_history_new (store);
  if (has_store (self) || spw_source_get_kind (source) == SPW_SOURCE_SYSROOT)
    self->loads = spw_load_watch_new (monitor, self->history);
  if (spw_source_is_live (source))
    self->alert = spw_alert_command_new (spw_source_get_key (source));

  listen_to (self, monitor, "updated", G_CALLBACK (updated_cb));
  listen_to (self, monitor, "configured", G_CALLBACK (configured_cb));
  listen_to (self, self->history, "notify::problem", G_CALLBACK (history_problem_cb));
  listen_to (self, self->guard, "acted", G_CALLBACK (acted_cb));
  listen_to (self, self->alert, "failed", G_CALLBACK (alert_failed_cb));
  configured_cb (self);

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
