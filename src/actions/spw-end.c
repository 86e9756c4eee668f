/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ends a process or a job, and waits a moment for it to go. */

#include "config.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "actions/spw-action.h"
#include "actions/spw-mps.h"
#include "actions/spw-signal.h"
#include "base/platform/spw-freezer.h"
#include "base/platform/spw-program.h"
#include "base/spw-format.h"
#include "snapshot/spw-jobs.h"

#define PATIENCE_MS 4000

typedef struct
{
  GTask *task; /* its source owns the next */
  const SpwProcfs *procfs;
  SpwAction action;      /* without what it borrows */
  SpwSnapshot *snapshot; /* owns the processes */
  GPtrArray *processes;
  GArray *pidfds; /* of those that have the signal, and have not been seen to exit */
  GError *error;  /* the first; nullable */
  guint exit_id;
  guint timer_id;
} Ending;

static void
close_pidfd (gpointer pidfd)
{
  close (*(int *) pidfd);
}

static void
finish (Ending *self)
{
  g_clear_handle_id (&self->exit_id, g_source_remove);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (self->error != NULL)
    g_task_return_error (self->task, self->error);
  else
    g_task_return_int (self->task,
                       self->pidfds->len == 0 ? SPW_OUTCOME_DONE : SPW_OUTCOME_STILL_RUNNING);

  g_array_unref (self->pidfds);
  g_ptr_array_unref (self->processes);
  spw_snapshot_unref (self->snapshot);
  g_object_unref (self->task);
  g_free (self);
}

static void wait_for_next (Ending *self);

static gboolean
exit_cb (int fd, GIOCondition condition, gpointer user_data)
{
  Ending *self = user_data;

  self->exit_id = 0;
  g_array_remove_index_fast (self->pidfds, 0);
  wait_for_next (self);
  return G_SOURCE_REMOVE;
}

static void
timeout_cb (gpointer user_data)
{
  Ending *self = user_data;

  self->timer_id = 0;
  finish (self);
}

static void
wait_for_next (Ending *self)
{
  if (self->pidfds->len == 0)
    finish (self);
  else
    self->exit_id = g_unix_fd_add (g_array_index (self->pidfds, int, 0), G_IO_IN, exit_cb, self);
}

/* For a signal that failed with the errno @code. NULL if the process has ended anyway. */
static GError *
explain (const SpwProcessSample *process, int code)
{
  g_autofree char *program = spw_program_get_ctl_command ();

  /* A driver can name a process that is in another namespace, and that has not ended. */
  if (code == ESRCH && !spw_is_known (process->start_ticks))
    return g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                        _ ("PID %d cannot be reached from here; it may be outside this container."),
                        (int) process->pid);
  if (code == ESRCH)
    return NULL;
  if (code == ESTALE)
    return g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                        _ ("PID %d now belongs to another process, so nothing was ended."),
                        (int) process->pid);
  if (code == EPERM)
    return g_error_new (
        G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
        /* Translators: a program's name, a user's name, our own command and a PID */
        _ ("You may not end %s, which belongs to %s. Run “sudo %s end %d”."), process->label,
        process->user != NULL ? process->user : SPW_DASH, program, (int) process->pid);

  return g_error_new (G_IO_ERROR, g_io_error_from_errno (code),
                      /* Translators: a program's name and a reason */
                      _ ("Could not end %s: %s."), process->label,
                      code == ENOSYS ? _ ("this needs Linux 5.3 or later") : g_strerror (code));
}

static void
signal_process (Ending *self, const SpwProcessSample *process)
{
  int pidfd = spw_signal_send_to_row (self->procfs, process, &self->action,
                                      self->action.force ? SIGKILL : SIGTERM);
  SpwFreezer freezer;

  if (pidfd < 0)
    {
      if (self->error == NULL)
        self->error = explain (process, errno);
      return;
    }

  /* A paused process acts on SIGTERM only once it is resumed. */
  spw_take_over_from_guard (self->procfs, process);
  spw_signal_send_again (pidfd, SIGCONT);
  if (spw_freezer_find (&freezer, (int32_t) process->pid))
    spw_freezer_thaw (&freezer);
  g_array_append_val (self->pidfds, pidfd);
}

static void
signal_all (Ending *self)
{
  for (guint i = 0; i < self->processes->len; i++)
    signal_process (self, self->processes->pdata[i]);

  self->timer_id = g_timeout_add_once (PATIENCE_MS, timeout_cb, self);
  wait_for_next (self);
}

/* On a thread. A process that may not be signalled must not lose its GPU either. */
static void
terminate_clients (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Ending *self = data;

  for (guint i = 0; i < self->processes->len && self->error == NULL; i++)
    {
      int pidfd =
          spw_signal_send_to_row (self->procfs, self->processes->pdata[i], &self->action, 0);

      if (pidfd >= 0)
        close (pidfd);
      else
        self->error = explain (self->processes->pdata[i], errno);
    }

  g_task_return_boolean (
      task, self->error == NULL &&
                spw_mps_terminate_clients (self->procfs, self->processes, &self->error));
}

static void
terminated_cb (GObject *source, GAsyncResult *result, gpointer self)
{
  if (g_task_propagate_boolean (G_TASK (result), NULL))
    signal_all (self);
  else
    finish (self);
}

static void
begin (Ending *self)
{
  g_autoptr (GTask) task = NULL;

  g_array_set_clear_func (self->pidfds, close_pidfd);
  if (!spw_processes_share_mps (self->snapshot, self->processes))
    {
      signal_all (self);
      return;
    }

  task = g_task_new (NULL, NULL, terminated_cb, self);
  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, terminate_clients);
}

/* Those that @action means, or else the `run` with that PID, which waits in the queue. */
static GPtrArray *
list_targets (const SpwAction *action, const SpwActionScope *scope)
{
  GPtrArray *processes = spw_action_list_processes (action, scope->newest);
  const SpwClaim *claim =
      scope->newest != NULL ? spw_claims_find_by_pid (scope->newest->claims, action->pid) : NULL;
  SpwProcessSample *process;
  SpwProcStat stat;

  if (processes->len > 0 || claim == NULL || !spw_claim_is (claim, SPW_CLAIM_WAITING) ||
      !spw_procfs_read_stat (scope->procfs, claim->pid, &stat))
    return processes;

  process = spw_process_sample_new (claim->pid);
  process->start_ticks = stat.start_ticks;
  process->label = g_strdup (claim->label != NULL ? claim->label : SPW_DASH);
  process->user = g_strdup (claim->user);
  g_ptr_array_set_free_func (processes, (GDestroyNotify) spw_process_sample_free);
  g_ptr_array_add (processes, process);
  return processes;
}

static void
run (const SpwAction *action, const SpwActionScope *scope, GTask *task)
{
  g_autoptr (GPtrArray) processes = list_targets (action, scope);

  if (processes->len > 0)
    {
      Ending *self = g_new (Ending, 1);

      *self = (Ending){
        .task = g_object_ref (task),
        .procfs = scope->procfs,
        .action = { SPW_ACTION_END, action->pid, action->start_ticks, action->force },
        .snapshot = spw_snapshot_ref ((SpwSnapshot *) scope->newest),
        .processes = g_steal_pointer (&processes),
        .pidfds = g_array_new (FALSE, FALSE, sizeof (int)),
      };
      begin (self);
    }
  else if (spw_is_known (action->start_ticks) &&
           !spw_procfs_has_process (scope->procfs, action->pid))
    g_task_return_int (task, SPW_OUTCOME_DONE);
  else
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                             _ ("PID %d is not using a GPU, so nothing was ended."),
                             (int) action->pid);
}

static char *
describe_consequences (const SpwSnapshot *snapshot, const GPtrArray *processes)
{
  GString *text = g_string_new (NULL);
  g_autofree char *size = NULL;
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < processes->len; i++)
    held = spw_size_add (
        held, spw_snapshot_get_held (snapshot, ((SpwProcessSample *) processes->pdata[i])->pid));
  size = spw_format_size (held);

  if (spw_processes_have_compositor (processes))
    g_string_append_printf (
        text, "%s ", _ ("It draws the desktop: ending it can close every window and log you out."));
  if (processes->len > 1)
    {
      g_string_append_printf (text,
                              ngettext ("It has %u process that uses a GPU.",
                                        "It has %u processes that use a GPU.", processes->len),
                              processes->len);
      g_string_append_c (text, ' ');
    }

  if (spw_is_known (held))
    /* Translators: %s is a size */
    g_string_append_printf (text, _ ("This frees %s of GPU memory. Unsaved work will be lost."),
                            size);
  else
    g_string_append (text,
                     _ ("How much GPU memory this frees is unknown. Unsaved work will be lost."));

  return g_string_free (text, FALSE);
}

static char *
describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome)
{
  if (outcome == SPW_OUTCOME_STILL_RUNNING && action->force)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s was killed, but is stuck in the kernel. The GPU may have hung."),
                            label);
  if (outcome == SPW_OUTCOME_STILL_RUNNING)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s was asked to end, but is still running."), label);

  /* Translators: %s is a program's name */
  return g_strdup_printf (_ ("%s has ended."), label);
}

const SpwActionType spw_end_action = {
  .name = "end",
  .signals_process = TRUE,
  .deadline_s = 10,
  .has_target = spw_action_has_process,
  .is_dangerous = spw_processes_have_compositor,
  .describe_consequences = describe_consequences,
  .run = run,
  .describe_outcome = describe_outcome,
};
