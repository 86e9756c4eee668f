/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "actions/spw-action.h"

#include <glib/gi18n.h>

#include "snapshot/spw-apps.h"
#include "snapshot/spw-jobs.h"

static const SpwActionType *const types[SPW_N_ACTIONS] = {
  [SPW_ACTION_END] = &spw_end_action,
  [SPW_ACTION_UNLOAD] = &spw_unload_action,
  [SPW_ACTION_PAUSE] = &spw_pause_action,
  [SPW_ACTION_RESUME] = &spw_resume_action,
};

const SpwActionType *
spw_action_kind_get_type (SpwActionKind kind)
{
  return types[kind];
}

/* @name is nullable. */
gboolean
spw_action_kind_parse (const char *name, SpwActionKind *kind)
{
  for (guint i = 0; i < SPW_N_ACTIONS; i++)
    if (g_strcmp0 (types[i]->name, name) == 0)
      {
        *kind = i;
        return TRUE;
      }

  return FALSE;
}

/* @kind is not none. */
SpwActionKind
spw_action_kind_for_remedy (SpwRemedyKind kind)
{
  static const SpwActionKind kinds[] = {
    [SPW_REMEDY_UNLOAD] = SPW_ACTION_UNLOAD,
    [SPW_REMEDY_PAUSE] = SPW_ACTION_PAUSE,
    [SPW_REMEDY_RESUME] = SPW_ACTION_RESUME,
    [SPW_REMEDY_END] = SPW_ACTION_END,
  };

  return kinds[kind];
}

gboolean
spw_action_has_process (const SpwAction *self)
{
  return self->pid > 0;
}

/* The SpwProcessSample of @snapshot, which is nullable, that the action is done to. */
GPtrArray *
spw_action_list_processes (const SpwAction *self, const SpwSnapshot *snapshot)
{
  GPtrArray *processes = g_ptr_array_new ();
  const SpwProcessSample *process;

  if (snapshot == NULL || self->pid > SPW_PID_MAX)
    return processes;

  /* If the PID has gone to another process, so may the job's have. */
  process = spw_snapshot_find_process (snapshot, self->pid);
  if (process != NULL &&
      (self->jobs == NULL || !spw_process_sample_has_start (process, self->start_ticks)))
    g_ptr_array_add (processes, (gpointer) process);
  else
    for (guint i = 0; self->jobs != NULL && i < self->jobs->len; i++)
      g_ptr_array_extend_and_steal (
          processes, spw_job_list_processes (snapshot, g_array_index (self->jobs, gint64, i)));

  return processes;
}

gboolean
spw_processes_have_compositor (const GPtrArray *processes)
{
  for (guint i = 0; i < processes->len; i++)
    if (spw_app_is_compositor (processes->pdata[i]))
      return TRUE;

  return FALSE;
}

/* Fails if the action may be dangerous and not confirmed. The error's message says what would
 * follow.
 * @newest is nullable. */
gboolean
spw_action_check (const SpwAction *self, const SpwSnapshot *newest, GError **error)
{
  const SpwActionType *type = types[self->kind];
  g_autoptr (GPtrArray) processes = NULL;
  g_autofree char *consequences = NULL;

  if (self->is_confirmed || type->is_dangerous == NULL)
    return TRUE;

  if (newest == NULL || spw_snapshot_get_loss (newest) != NULL)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
          _ ("The machine’s processes are not known at the moment, so this could be any program."));
      return FALSE;
    }

  processes = spw_action_list_processes (self, newest);
  if (!type->is_dangerous (processes))
    return TRUE;

  consequences = type->describe_consequences (newest, processes);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED, consequences);
  return FALSE;
}

/* What the user should know before they confirm @action, which must be one that asks. */
char *
spw_describe_consequences (const SpwAction *action, const SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) processes = spw_action_list_processes (action, snapshot);

  return types[action->kind]->describe_consequences (snapshot, processes);
}

/* A sentence, for any outcome but failure. @label names the process or the model. */
char *
spw_describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome)
{
  return types[action->kind]->describe_outcome (action, label, outcome);
}

const char *
spw_outcome_to_string (SpwOutcome outcome)
{
  static const char *const names[SPW_N_OUTCOMES] = { "failed", "done", "still-running",
                                                     "reloaded" };

  return names[outcome];
}

/* Finishes a GTask that returns its outcome as an int. An error's message is a whole sentence. */
SpwOutcome
spw_outcome_propagate (GAsyncResult *result, GError **error)
{
  gssize outcome = g_task_propagate_int (G_TASK (result), error);

  return outcome > 0 ? (SpwOutcome) outcome : SPW_OUTCOME_FAILED;
}

/* It borrows @server and @model. @snapshot is nullable. */
SpwAction
spw_action_for_unloading (const SpwSnapshot *snapshot, const char *server, const char *model)
{
  const SpwModelSample *sample =
      snapshot != NULL ? spw_snapshot_find_model (snapshot, server, model) : NULL;
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; sample != NULL && i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      for (guint j = 0; j < device->processes->len; j++)
        if (spw_model_sample_is_run_by (sample, device->processes->pdata[j]))
          held =
              spw_size_add (held, spw_device_sample_get_held (device, device->processes->pdata[j]));
    }

  return (SpwAction){ .kind = SPW_ACTION_UNLOAD,
                      .held = held,
                      .server = server,
                      .model = model,
                      .stays_unloaded = sample != NULL && sample->stays_unloaded };
}
