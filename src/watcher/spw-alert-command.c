/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-alert-command.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"

#define OVERDUE_S 10

/* Within this time after a takeover, the clients of the last watcher have all connected again. */
#define RECONNECTION_US (7 * G_TIME_SPAN_SECOND)

struct _SpwAlertCommand
{
  GObject parent_instance;

  SpwMonitor *monitor;
  const GPtrArray *subscriptions; /* the session's */
  char *line;                     /* NULL for the setting */
  SpwToldEpisodes *episodes;
  gint64 created_us;
  GHashTable *told; /* the sentences on failures since the last success */
};

static guint failed_signal;

G_DEFINE_FINAL_TYPE (SpwAlertCommand, spw_alert_command, G_TYPE_OBJECT)

/* One run of the command. */
typedef struct
{
  SpwAlertCommand *self;
  guint overdue_id;
} Run;

/* Takes @sentence. Each is told once, until the command succeeds again. */
static void
report_failure (SpwAlertCommand *self, char *sentence)
{
  if (g_hash_table_add (self->told, sentence))
    g_signal_emit (self, failed_signal, 0, sentence);
}

static void
overdue_cb (gpointer user_data)
{
  Run *run = user_data;

  run->overdue_id = 0;
  report_failure (
      run->self,
      g_strdup_printf (
          _ ("The alert command is still running after %d s. Spillway does not wait for it."),
          OVERDUE_S));
}

static void
exited_cb (GObject *object, GAsyncResult *result, gpointer user_data)
{
  GSubprocess *process = G_SUBPROCESS (object);
  g_autofree Run *run = user_data;
  g_autoptr (SpwAlertCommand) self = run->self;

  if (run->overdue_id == 0)
    return;

  g_source_remove (run->overdue_id);
  if (g_subprocess_get_successful (process))
    g_hash_table_remove_all (self->told);
  else if (g_subprocess_get_if_exited (process))
    report_failure (self, g_strdup_printf (_ ("The alert command exited with code %d."),
                                           g_subprocess_get_exit_status (process)));
  else
    report_failure (self, g_strdup_printf (_ ("The alert command was killed by signal %d."),
                                           g_subprocess_get_term_sig (process)));
}

/* Starts the command. The facts go as variables, so the shell sees only the user's own words. It
 * prints to our standard error, and may outlive us, also on a Flatpak's host. */
static GSubprocess *
spawn (const char *command, const SpwEvent *event, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  g_auto (GStrv) variables = spw_event_to_variables (event);
  g_auto (GStrv) words = spw_sandbox_wrap_lasting (
      (const char *const *) variables, (const char *[]){ "/bin/sh", "-c", command, NULL });

  g_subprocess_launcher_take_stdout_fd (launcher, fcntl (STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  g_subprocess_launcher_set_environ (launcher, (char **) spw_program_get_environment ());
  for (guint i = 0; variables[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (variables[i], "=", 2);

      g_subprocess_launcher_setenv (launcher, parts[0], parts[1], TRUE);
    }

  return g_subprocess_launcher_spawnv (launcher, (const char *const *) words, error);
}

static const char *
get_line (SpwAlertCommand *self)
{
  return self->line != NULL ? self->line : spw_monitor_get_config (self->monitor)->alert_command;
}

/* The events of a GPU that any client wants the command for, as SPW_EVENT_BIT(). */
static guint
get_wanted_events (SpwAlertCommand *self, const char *gpu_id)
{
  guint stored = spw_monitor_get_config (self->monitor)->alert_events, events = 0;

  for (guint i = 0; *get_line (self) != '\0' && i < self->subscriptions->len; i++)
    {
      const SpwSubscription *client = g_ptr_array_index (self->subscriptions, i);

      if (spw_subscription_covers (client, gpu_id) &&
          client->has_own_command == (self->line != NULL))
        events |= client->alert_events != 0 ? client->alert_events : stored;
    }

  return events;
}

/* Runs the command. It neither waits for it nor kills it, since it may be a dialog. */
static void
start (SpwAlertCommand *self, const SpwEvent *event)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocess) process = spawn (get_line (self), event, &error);
  Run *run;

  if (process == NULL)
    {
      /* Translators: %s is the reason */
      report_failure (self,
                      g_strdup_printf (_ ("The alert command cannot be run: %s."), error->message));
      return;
    }

  run = g_new (Run, 1);
  run->self = g_object_ref (self);
  run->overdue_id = g_timeout_add_once (OVERDUE_S * 1000, overdue_cb, run);
  g_subprocess_wait_async (process, NULL, exited_cb, run);
}

/* Runs it for an @event that is filled in, if anybody wants that. */
void
spw_alert_command_run (SpwAlertCommand *self, const SpwEvent *event)
{
  if ((get_wanted_events (self, event->device_id) & SPW_EVENT_BIT (event->kind)) != 0)
    start (self, event);
}

/* Notes the step first, so that a watcher that takes over does not repeat it. An end goes to the
 * command even if the client who wanted it has just gone. */
static void
tell_step (SpwAlertCommand *self, const char *gpu_id, SpwEventKind kind)
{
  g_autofree char *id = g_strdup (gpu_id);
  SpwEvent event = { .kind = kind, .device_id = id };
  SpwToldEpisode told = spw_told_episodes_get (self->episodes, id);
  guint events = kind == SPW_EVENT_END ? told.events : get_wanted_events (self, id);

  spw_event_fill_in (&event, self->monitor);
  told = (SpwToldEpisode){ .severity = event.verdict->severity, .events = events };
  spw_told_episodes_set (self->episodes, id, kind == SPW_EVENT_END ? NULL : &told);
  if ((events & SPW_EVENT_BIT (kind)) != 0 && *get_line (self) != '\0')
    start (self, &event);
}

static gboolean
has_event (const SpwVerdict *verdict, const char *gpu_id, SpwEventKind kind)
{
  for (guint i = 0; i < verdict->events->len; i++)
    {
      const SpwEpisodeEvent *event = &g_array_index (verdict->events, SpwEpisodeEvent, i);

      if (event->kind == kind && g_str_equal (event->device_id, gpu_id))
        return TRUE;
    }

  return FALSE;
}

/* Compares what the command has been told with how the GPU is. An episode that was told by an
 * earlier watcher is new to the rules, so their events do not count for it. */
static void
follow_device (SpwAlertCommand *self, const char *id, const SpwDeviceVerdict *verdict)
{
  SpwToldEpisode told = spw_told_episodes_get (self->episodes, id);
  gboolean is_wanted = get_wanted_events (self, id) != 0;
  gboolean is_calm = verdict->severity == SPW_SEVERITY_NONE &&
                     verdict->level != SPW_LEVEL_UNKNOWN && verdict->spill != SPW_SPILL_SUSPECTED;
  gboolean has_worsened = verdict->severity > told.severity;
  gboolean is_news = !verdict->is_expected || verdict->severity == SPW_SEVERITY_SPILL;

  if (told.is_inherited && !is_wanted && !is_calm &&
      g_get_monotonic_time () - self->created_us < RECONNECTION_US)
    return;
  if (!told.is_inherited)
    has_worsened = has_event (spw_monitor_get_verdict (self->monitor), id, SPW_EVENT_WORSEN);

  if (told.severity == SPW_SEVERITY_NONE)
    {
      if (is_wanted && is_news && verdict->severity != SPW_SEVERITY_NONE)
        tell_step (self, id, SPW_EVENT_BEGIN);
    }
  else if (is_calm || !is_wanted)
    tell_step (self, id, SPW_EVENT_END);
  else if (has_worsened && is_news)
    tell_step (self, id, SPW_EVENT_WORSEN);
}

/* Runs it for the monitor's newest sample. */
void
spw_alert_command_follow (SpwAlertCommand *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);

  for (guint i = 0; i < verdict->events->len; i++)
    {
      const SpwEpisodeEvent *found = &g_array_index (verdict->events, SpwEpisodeEvent, i);
      SpwEvent event = { .kind = found->kind,
                         .device_id = found->device_id,
                         .model = found->model };

      spw_event_fill_in (&event, self->monitor);
      if ((event.kind == SPW_EVENT_FORECAST && !event.verdict->is_expected) ||
          event.kind == SPW_EVENT_OFFLOAD)
        spw_alert_command_run (self, &event);
      else if (event.kind == SPW_EVENT_END &&
               spw_told_episodes_get (self->episodes, event.device_id).severity !=
                   SPW_SEVERITY_NONE)
        tell_step (self, event.device_id, SPW_EVENT_END);
    }

  for (guint i = 0; i < verdict->n_devices; i++)
    follow_device (self, ((SpwDeviceSample *) snapshot->devices->pdata[i])->id,
                   &verdict->devices[i]);
}

/* One of the failures since the last success, or NULL. */
const char *
spw_alert_command_get_failure (SpwAlertCommand *self)
{
  GHashTableIter iter;
  gpointer sentence = NULL;

  g_hash_table_iter_init (&iter, self->told);
  g_hash_table_iter_next (&iter, &sentence, NULL);
  return sentence;
}

SpwToldEpisodes *
spw_alert_command_get_episodes (SpwAlertCommand *self)
{
  return self->episodes;
}

/* Tells the end of each open episode when watching stops, so that the command can undo what it did.
 * It needs a sample. */
void
spw_alert_command_end_episodes (SpwAlertCommand *self)
{
  g_auto (GStrv) ids = spw_told_episodes_list (self->episodes);

  for (guint i = 0; ids[i] != NULL; i++)
    tell_step (self, ids[i], SPW_EVENT_END);
}

static void
spw_alert_command_finalize (GObject *object)
{
  SpwAlertCommand *self = SPW_ALERT_COMMAND (object);

  spw_told_episodes_free (self->episodes);
  g_object_unref (self->monitor);
  g_hash_table_unref (self->told);
  g_free (self->line);

  G_OBJECT_CLASS (spw_alert_command_parent_class)->finalize (object);
}

static void
spw_alert_command_class_init (SpwAlertCommandClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_alert_command_finalize;

  failed_signal = g_signal_new ("failed", SPW_TYPE_ALERT_COMMAND, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
spw_alert_command_init (SpwAlertCommand *self)
{
  self->told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* @subscriptions is a list of SpwSubscription that must outlive its use. With NULL for @line it
 * runs the settings' command. @episodes_path is as for spw_told_episodes_new(). */
SpwAlertCommand *
spw_alert_command_new (SpwMonitor *monitor,
                       const GPtrArray *subscriptions,
                       const char *line,
                       const char *episodes_path)
{
  SpwAlertCommand *self = g_object_new (SPW_TYPE_ALERT_COMMAND, NULL);

  self->monitor = g_object_ref (monitor);
  self->subscriptions = subscriptions;
  self->line = g_strdup (line);
  self->created_us = g_get_monotonic_time ();
  self->episodes = spw_told_episodes_new (episodes_path);
  return self;
}
