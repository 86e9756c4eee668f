/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-alert-command.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "base/platform/spw-loop.h"
#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "watcher/spw-alert-ledger.h"

#define OVERDUE_S 10

struct _SpwAlertCommand
{
  GObject parent_instance;

  char *source;
  char *line;
  guint events;
  SpwAlertLedger *ledger; /* NULL while there is nothing to run */
  gboolean is_closed;
  GHashTable *told; /* the sentences on failures since the last success */
};

static guint failed_signal;

G_DEFINE_FINAL_TYPE (SpwAlertCommand, spw_alert_command, G_TYPE_OBJECT)

/* @line may be empty. @events are of SPW_EVENT_BIT(). */
void
spw_alert_command_configure (SpwAlertCommand *self, const char *line, guint events)
{
  if (self->is_closed || (g_strcmp0 (line, self->line) == 0 && events == self->events))
    return;

  g_free (self->line);
  self->line = g_strdup (line);
  self->events = events;
  g_clear_pointer (&self->ledger, spw_alert_ledger_free);
  if (*line != '\0')
    self->ledger = spw_alert_ledger_new (self->source, line, events);
}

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

  spw_loop_remove (run->overdue_id);
  if (g_subprocess_get_successful (process))
    g_hash_table_remove_all (self->told);
  else if (g_subprocess_get_if_exited (process))
    report_failure (self, g_strdup_printf (_ ("The alert command exited with code %d."),
                                           g_subprocess_get_exit_status (process)));
  else
    report_failure (self, g_strdup_printf (_ ("The alert command was killed by signal %d."),
                                           g_subprocess_get_term_sig (process)));
}

/* The facts go as variables, so the shell sees only the user's own words. The command prints to our
 * standard error, and may outlive us, also on a Flatpak's host. */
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

/* It neither waits for the command nor kills it, since that may be a dialog. */
void
spw_alert_command_run (SpwAlertCommand *self, const SpwEvent *event)
{
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;
  Run *run;

  if (self->ledger == NULL || !spw_alert_ledger_claim (self->ledger, event, self->is_closed))
    return;

  process = spawn (self->line, event, &error);
  if (process == NULL)
    /* Translators: %s is the reason */
    report_failure (self,
                    g_strdup_printf (_ ("The alert command cannot be run: %s."), error->message));
  if (process == NULL || self->is_closed)
    return;

  run = g_new (Run, 1);
  run->self = g_object_ref (self);
  run->overdue_id = spw_loop_add_timeout_once (OVERDUE_S * 1000, overdue_cb, run);
  g_subprocess_wait_async (process, NULL, exited_cb, run);
}

/* Call it before the ends that quitting brings. */
void
spw_alert_command_close (SpwAlertCommand *self)
{
  self->is_closed = TRUE;
}

static void
spw_alert_command_finalize (GObject *object)
{
  SpwAlertCommand *self = SPW_ALERT_COMMAND (object);

  g_clear_pointer (&self->ledger, spw_alert_ledger_free);
  g_hash_table_unref (self->told);
  g_free (self->source);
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

/* @source is a source's key. It runs nothing until it is configured. */
SpwAlertCommand *
spw_alert_command_new (const char *source)
{
  SpwAlertCommand *self = g_object_new (SPW_TYPE_ALERT_COMMAND, NULL);

  self->source = g_strdup (source);
  return self;
}
