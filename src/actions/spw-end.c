/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ends a process, and waits a moment for it to go. */

#include "config.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "actions/spw-action.h"
#include "actions/spw-signal.h"
#include "base/platform/spw-program.h"
#include "base/spw-format.h"
#include "snapshot/spw-apps.h"

#define PATIENCE_MS 4000

typedef struct
{
  GTask *task;
  int pidfd;
  guint exit_id;
  guint timer_id;
} Wait;

static gboolean
finish (Wait *self, SpwOutcome outcome)
{
  g_source_remove (self->exit_id);
  g_source_remove (self->timer_id);
  close (self->pidfd);
  g_task_return_int (self->task, outcome);
  g_object_unref (self->task);
  g_free (self);
  return G_SOURCE_REMOVE;
}

static gboolean
exit_cb (int fd, GIOCondition condition, gpointer user_data)
{
  return finish (user_data, SPW_OUTCOME_DONE);
}

static gboolean
timeout_cb (gpointer user_data)
{
  return finish (user_data, SPW_OUTCOME_STILL_RUNNING);
}

/* Takes @pidfd. */
static void
wait_for_exit (int pidfd, GTask *task)
{
  Wait *self = g_new (Wait, 1);

  *self = (Wait){ g_object_ref (task), pidfd, g_unix_fd_add (pidfd, G_IO_IN, exit_cb, self),
                  g_timeout_add (PATIENCE_MS, timeout_cb, self) };
}

/* Finishes @task for a signal that failed with the errno @code. */
static void
explain (GTask *task, const SpwProcessSample *process, int code)
{
  g_autofree char *program = spw_program_get_ctl_command ();

  /* A driver can name a process that is in another namespace, and that has not ended. */
  if (code == ESRCH && !spw_is_known (process->start_ticks))
    g_task_return_new_error (
        task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("PID %d cannot be reached from here; it may be outside this container."),
        (int) process->pid);
  else if (code == ESRCH)
    g_task_return_int (task, SPW_OUTCOME_DONE);
  else if (code == ESTALE)
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                             _ ("PID %d now belongs to another process, so nothing was ended."),
                             (int) process->pid);
  else if (code == EPERM)
    g_task_return_new_error (
        task, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
        /* Translators: a program's name, a user's name, our own command and a PID */
        _ ("You may not end %s, which belongs to %s. Run “sudo %s end %d”."), process->label,
        process->user != NULL ? process->user : SPW_DASH, program, (int) process->pid);
  else
    g_task_return_new_error (task, G_IO_ERROR, g_io_error_from_errno (code),
                             /* Translators: a program's name and a reason */
                             _ ("Could not end %s: %s."), process->label,
                             code == ENOSYS ? _ ("this needs Linux 5.3 or later")
                                            : g_strerror (code));
}

static void
run (const SpwAction *action, const SpwActionScope *scope, GTask *task)
{
  const SpwProcessSample *process = NULL;

  if (scope->newest != NULL && action->pid <= SPW_PID_MAX)
    process = spw_snapshot_find_process (scope->newest, action->pid);

  if (process != NULL)
    {
      int pidfd = spw_signal_send_to_row (scope->procfs, process, action->start_ticks,
                                          action->force ? SIGKILL : SIGTERM);

      /* A paused process acts on SIGTERM only once it is resumed. */
      if (pidfd >= 0)
        spw_signal_send_again (pidfd, SIGCONT);

      if (pidfd >= 0)
        wait_for_exit (pidfd, task);
      else
        explain (task, process, errno);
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
describe_consequences (const SpwSnapshot *snapshot, const SpwProcessSample *app)
{
  guint n_members = spw_app_count_members (app);
  GString *text = g_string_new (NULL);
  g_autofree char *size = NULL;
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < n_members; i++)
    held = spw_size_add (held, spw_snapshot_get_held (snapshot, spw_app_get_member (app, i)->pid));
  size = spw_format_size (held);

  if (spw_app_is_compositor (app))
    g_string_append_printf (
        text, "%s ", _ ("It draws the desktop: ending it can close every window and log you out."));
  if (n_members > 1)
    {
      g_string_append_printf (text,
                              ngettext ("It has %u process on this GPU.",
                                        "It has %u processes on this GPU.", n_members),
                              n_members);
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
  .is_dangerous = spw_app_is_compositor,
  .describe_consequences = describe_consequences,
  .run = run,
  .describe_outcome = describe_outcome,
};
