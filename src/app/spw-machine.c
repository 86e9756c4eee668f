/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-machine.h"

#include "base/platform/spw-program.h"
#include "client/remote/spw-stream-source.h"
#include "watcher/desktop/spw-activation-token.h"

/* The pause between two starts of a watcher that gives no sample doubles from the first to the
 * last. */
#define FIRST_START_PAUSE_S 0.5
#define LAST_START_PAUSE_S 60

struct _SpwMachine
{
  GObject parent_instance;

  SpwMonitor *monitor;
  SpwDetailHandle *detail;
  SpwSubscription *subscription; /* the stream's, or else our own */

  SpwStreamSource *stream; /* one of these two is NULL */
  SpwSession *session;

  char *watcher_sysroot;
  guint n_starts; /* of the watcher, since the last sample */
  gint64 next_start_us;
  gboolean has_met_watcher;
  gboolean has_lost_watcher;

  gboolean has_overflowed;
  gint64 history_changes;
  char *history_problem;
  gint64 shown_freeze_ms;
};

enum
{
  SIGNAL_UPDATED,
  SIGNAL_ENDED,
  SIGNAL_FROZEN,
  SIGNAL_HISTORY_CHANGED,
  SIGNAL_RESTARTED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];
static GParamSpec *problem_spec;

G_DEFINE_FINAL_TYPE (SpwMachine, spw_machine, G_TYPE_OBJECT)

static void
updated_cb (SpwMachine *self)
{
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);
  gboolean is_back =
      self->has_lost_watcher && spw_snapshot_get_loss (spw_machine_get_snapshot (self)) == NULL;

  for (guint i = 0; i < verdict->n_devices; i++)
    self->has_overflowed |= verdict->devices[i].spill == SPW_SPILL_SPILLING;
  if (spw_snapshot_get_loss (spw_machine_get_snapshot (self)) == NULL)
    self->n_starts = 0;
  self->has_lost_watcher &= !is_back;

  g_signal_emit (self, signals[SIGNAL_UPDATED], 0);
  if (is_back)
    g_signal_emit (self, signals[SIGNAL_RESTARTED], 0);
}

static void
ended_cb (SpwMachine *self, const GError *error)
{
  g_signal_emit (self, signals[SIGNAL_ENDED], 0, error);
}

static void
state_changed_cb (SpwMachine *self)
{
  const SpwSessionState *state = spw_machine_get_state (self);

  self->has_met_watcher = TRUE;
  if (g_strcmp0 (self->history_problem, state->history_problem) != 0)
    {
      g_free (self->history_problem);
      self->history_problem = g_strdup (state->history_problem);
      g_object_notify_by_pspec (G_OBJECT (self), problem_spec);
    }

  if (self->history_changes != state->history_changes)
    {
      self->history_changes = state->history_changes;
      g_signal_emit (self, signals[SIGNAL_HISTORY_CHANGED], 0);
    }

  self->has_overflowed |= state->frozen_gpu != NULL;
  if (spw_machine_has_freeze (self))
    g_signal_emit (self, signals[SIGNAL_FROZEN], 0);
}

static void
watcher_exited_cb (GObject *object, GAsyncResult *result, gpointer user_data)
{
  GSubprocess *process = G_SUBPROCESS (object);

  if (g_subprocess_get_if_signaled (process))
    g_message ("The watcher was ended by signal %d", g_subprocess_get_term_sig (process));
}

/* Starts a watcher. If several start at once, all but one exit. */
static void
vacant_cb (SpwMachine *self)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autofree char *ctl = spw_program_get_sibling ("spillwayctl");
  double pause_s = fmin (FIRST_START_PAUSE_S * exp2 (self->n_starts), LAST_START_PAUSE_S);
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;

  if (g_get_monotonic_time () < self->next_start_us)
    return;

  self->next_start_us = g_get_monotonic_time () + (gint64) (pause_s * G_USEC_PER_SEC);
  self->n_starts++;
  self->has_lost_watcher = self->has_met_watcher;

  g_subprocess_launcher_set_environ (launcher, (GStrv) spw_program_get_environment ());
  spw_activation_token_put (launcher, NULL);
  spw_subprocess_launcher_detach (launcher);
  process = g_subprocess_launcher_spawn (launcher, &error, ctl, "serve", "--for-app",
                                         self->watcher_sysroot != NULL ? "--sysroot" : NULL,
                                         self->watcher_sysroot, NULL);
  if (process == NULL)
    g_message ("Cannot start the watcher: %s", error->message);
  else
    g_subprocess_wait_async (process, NULL, watcher_exited_cb, NULL);
}

static void
resubscribe (SpwMachine *self)
{
  if (self->stream != NULL)
    spw_stream_source_subscribe (self->stream);
}

/* Sends the watcher a request that needs no reply. */
void
spw_machine_request (SpwMachine *self, const char *name)
{
  if (self->stream != NULL)
    spw_stream_source_request (self->stream, name);
}

/* The thresholds, the interval and the servers that @options give count from now on. A host that is
 * lost is tried again at once, with their remote command. */
void
spw_machine_apply_options (SpwMachine *self, const SpwOptions *options)
{
  SpwAgentLauncher *launcher = &self->subscription->launcher;
  const SpwSnapshot *snapshot = spw_machine_get_snapshot (self);
  gboolean is_lost =
      launcher->host != NULL && snapshot != NULL && spw_snapshot_get_loss (snapshot) != NULL;

  if (is_lost)
    {
      g_free (launcher->command);
      launcher->command = spw_options_get_remote_command (options);
    }

  spw_options_update_subscription (options, self->subscription);
  spw_monitor_override (self->monitor, self->subscription);
  resubscribe (self);
  if (is_lost)
    spw_machine_request (self, "reconnect");
}

/* While a window @shows_processes, every sample lists them afresh. */
void
spw_machine_set_window (SpwMachine *self, gboolean has_window, gboolean shows_processes)
{
  self->subscription->has_window = has_window;
  spw_detail_handle_change (self->detail, shows_processes ? SPW_DETAIL_ALL : SPW_DETAIL_ALERTS);
  resubscribe (self);
}

/* Has the watcher go on with this machine until the user quits. */
void
spw_machine_stay_in_background (SpwMachine *self)
{
  self->subscription->stays = TRUE;
  resubscribe (self);
}

/* The watcher goes on for a client that leaves without a word, as it does after a crash. */
void
spw_machine_close (SpwMachine *self, gboolean stays_watched)
{
  if (!stays_watched)
    spw_machine_request (self, "leave");
  if (self->session != NULL)
    spw_session_close (self->session, FALSE);
  spw_source_stop (spw_machine_get_source (self));
}

static void
spw_machine_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_string (value, SPW_MACHINE (object)->history_problem);
}

static void
spw_machine_finalize (GObject *object)
{
  SpwMachine *self = SPW_MACHINE (object);

  g_clear_object (&self->session);
  if (self->stream == NULL)
    spw_subscription_free (self->subscription);
  spw_detail_handle_free (self->detail);
  g_object_unref (self->monitor);
  g_clear_object (&self->stream);
  g_free (self->watcher_sysroot);
  g_free (self->history_problem);

  G_OBJECT_CLASS (spw_machine_parent_class)->finalize (object);
}

static guint
create_signal (const char *name)
{
  return g_signal_new (name, SPW_TYPE_MACHINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                       0);
}

static void
spw_machine_class_init (SpwMachineClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = spw_machine_get_property;
  object_class->finalize = spw_machine_finalize;

  problem_spec = g_param_spec_string ("history-problem", NULL, NULL, NULL,
                                      G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, 1, problem_spec);

  signals[SIGNAL_UPDATED] = create_signal ("updated");
  signals[SIGNAL_FROZEN] = create_signal ("frozen");
  signals[SIGNAL_HISTORY_CHANGED] = create_signal ("history-changed");
  signals[SIGNAL_RESTARTED] = create_signal ("restarted");
  signals[SIGNAL_ENDED] = g_signal_new ("ended", SPW_TYPE_MACHINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
spw_machine_init (SpwMachine *self)
{
}

static void
listen_to (SpwMachine *self, gpointer object, const char *signal, GCallback callback)
{
  g_signal_connect_object (object, signal, callback, self, G_CONNECT_SWAPPED);
}

static void
connect_to_watcher (SpwMachine *self, GSettings *settings)
{
  GDBusConnection *bus = g_application_get_dbus_connection (g_application_get_default ());
  SpwSource *source;

  spw_subscription_join_desktop (self->subscription, bus != NULL);
  source = spw_stream_source_new_for_watcher (self->watcher_sysroot, self->subscription);
  self->stream = SPW_STREAM_SOURCE (source);
  self->monitor = spw_monitor_new (source, settings);
  spw_monitor_prefer_watcher (self->monitor);
  listen_to (self, source, "vacant", G_CALLBACK (vacant_cb));
  listen_to (self, source, "state-changed", G_CALLBACK (state_changed_cb));
  g_signal_connect_object (source, "quit", G_CALLBACK (g_application_quit),
                           g_application_get_default (), G_CONNECT_SWAPPED);
}

static void
play (SpwMachine *self, SpwSource *source, GSettings *settings)
{
  self->monitor = spw_monitor_new (source, settings);
  self->session =
      spw_session_new (self->monitor, &(SpwSessionOptions){ .kind = SPW_SESSION_PLAYER });
  listen_to (self, self->session, "state-changed", G_CALLBACK (state_changed_cb));
  spw_session_resubscribe (self->session, NULL, self->subscription);
}

/* Starts showing the machine of @source, which @options name. A live one is asked of the watcher of
 * @watcher_sysroot, or with NULL of this machine's, and @source itself goes unused. */
SpwMachine *
spw_machine_new (SpwSource *source,
                 const char *watcher_sysroot,
                 GSettings *settings,
                 const SpwOptions *options)
{
  SpwMachine *self = g_object_new (SPW_TYPE_MACHINE, NULL);

  self->subscription = spw_options_to_subscription (options, SPW_ROLE_APP);
  self->watcher_sysroot = g_strdup (watcher_sysroot);
  if (spw_source_is_live (source))
    connect_to_watcher (self, settings);
  else
    play (self, source, settings);

  spw_monitor_override (self->monitor, self->subscription);
  spw_monitor_get_devices (self->monitor);
  listen_to (self, self->monitor, "updated", G_CALLBACK (updated_cb));
  listen_to (self, self->monitor, "ended", G_CALLBACK (ended_cb));
  self->detail = spw_source_request_detail (spw_machine_get_source (self), SPW_DETAIL_ALERTS);
  spw_source_start (spw_machine_get_source (self), SPW_PACE_STEADY);

  return self;
}

SpwMonitor *
spw_machine_get_monitor (SpwMachine *self)
{
  return self->monitor;
}

SpwSource *
spw_machine_get_source (SpwMachine *self)
{
  return spw_monitor_get_source (self->monitor);
}

SpwSession *
spw_machine_get_session (SpwMachine *self)
{
  return self->session;
}

/* NULL before the first sample. */
SpwSnapshot *
spw_machine_get_snapshot (SpwMachine *self)
{
  return spw_monitor_get_snapshot (self->monitor);
}

/* A list of SpwDevice. */
GListModel *
spw_machine_get_devices (SpwMachine *self)
{
  return spw_monitor_get_devices (self->monitor);
}

/* The way to a spillwayctl on that machine, which for a recording is this one. */
const SpwAgentLauncher *
spw_machine_get_launcher (SpwMachine *self)
{
  return &self->subscription->launcher;
}

/* NULL unless it is one. */
const char *
spw_machine_get_sysroot (SpwMachine *self)
{
  return spw_source_get_kind (spw_machine_get_source (self)) == SPW_SOURCE_SYSROOT
             ? self->watcher_sysroot
             : NULL;
}

const SpwSessionState *
spw_machine_get_state (SpwMachine *self)
{
  return self->stream != NULL ? spw_stream_source_get_state (self->stream)
                              : spw_session_get_state (self->session);
}

/* The process that the guard has paused last, among those that are still paused. Nullable. */
const SpwProcessSample *
spw_machine_find_paused_by_guard (SpwMachine *self)
{
  GStrv pids = spw_machine_get_state (self)->paused;

  for (guint i = pids != NULL ? g_strv_length (pids) : 0; i > 0; i--)
    {
      const SpwProcessSample *process = spw_snapshot_find_process (
          spw_machine_get_snapshot (self), g_ascii_strtoll (pids[i - 1], NULL, 10));

      if (process != NULL && process->paused)
        return process;
    }

  return NULL;
}

/* Whether a GPU has spilled in this run, or the last run ended in a freeze. */
gboolean
spw_machine_has_overflowed (SpwMachine *self)
{
  return self->has_overflowed;
}

/* Whether there is a freeze that no window has shown yet. */
gboolean
spw_machine_has_freeze (SpwMachine *self)
{
  const SpwSessionState *state = spw_machine_get_state (self);

  return state->frozen_gpu != NULL && state->frozen_ms != self->shown_freeze_ms;
}

/* The id of the GPU that the last run stopped on, and when; NULL if there is no such freeze. */
char *
spw_machine_take_freeze (SpwMachine *self, gint64 *time_ms)
{
  if (!spw_machine_has_freeze (self))
    return NULL;

  *time_ms = self->shown_freeze_ms = spw_machine_get_state (self)->frozen_ms;
  spw_machine_request (self, "forget-freeze");
  return g_strdup (spw_machine_get_state (self)->frozen_gpu);
}

static void
return_range (GTask *task)
{
  g_task_return_pointer (task, spw_history_range_ref (g_task_get_task_data (task)),
                         (GDestroyNotify) spw_history_range_unref);
}

static void
page_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  SpwHistoryRange *range = g_task_get_task_data (task);
  GError *error = NULL;

  if (!spw_stream_source_read_page_finish (result, &error))
    g_task_return_error (task, error);
  else if (range->has_more && !g_cancellable_is_cancelled (g_task_get_cancellable (task)))
    spw_stream_source_read_page_async (SPW_STREAM_SOURCE (stream), range, page_cb,
                                       g_object_ref (task));
  else
    {
      spw_history_range_finish (range);
      return_range (task);
    }
}

static void
played_history_cb (GObject *history, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  g_autoptr (SpwHistoryRange) range =
      spw_history_read_finish (SPW_HISTORY (history), result, &error);

  if (range == NULL)
    g_task_return_error (task, error);
  else
    return_range (task);
}

/* Takes a new @range, and fills it in. The machine has a history, and has not been closed. */
void
spw_machine_read_history_async (SpwMachine *self,
                                SpwHistoryRange *range,
                                GCancellable *cancellable,
                                GAsyncReadyCallback callback,
                                gpointer user_data)
{
  GTask *task = g_task_new (NULL, cancellable, callback, user_data);

  g_task_set_task_data (task, range, (GDestroyNotify) spw_history_range_unref);
  if (self->stream != NULL)
    spw_stream_source_read_page_async (self->stream, range, page_cb, task);
  else
    spw_history_read_async (spw_session_get_history (self->session), spw_history_range_ref (range),
                            NULL, played_history_cb, task);
}

SpwHistoryRange *
spw_machine_read_history_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
