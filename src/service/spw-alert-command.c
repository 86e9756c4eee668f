/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "service/spw-alert-command.h"

#include "service/spw-alert-ledger.h"
#include "service/spw-alert-run.h"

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

static void
ran_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwAlertCommand) self = user_data;
  g_autoptr (GError) error = NULL;

  if (spw_alert_run_finish (result, &error))
    g_hash_table_remove_all (self->told);
  else if (g_hash_table_add (self->told, g_strdup (error->message)))
    g_signal_emit (self, failed_signal, 0, error->message);
}

/* Never waits for the command. */
void
spw_alert_command_run (SpwAlertCommand *self, const SpwEvent *event)
{
  g_auto (GStrv) variables = NULL;

  if (self->ledger == NULL || !spw_alert_ledger_claim (self->ledger, event, self->is_closed))
    return;

  variables = spw_event_to_variables (event);
  if (self->is_closed)
    spw_alert_run_detached (self->line, variables);
  else
    spw_alert_run_async (self->line, variables, ran_cb, g_object_ref (self));
}

/* Call it before the ends that quitting brings. */
void
spw_alert_command_close (SpwAlertCommand *self)
{
  self->is_closed = TRUE;
  spw_alert_runs_hand_over ();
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
