/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "actions/spw-end.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actions/spw-action.h"
#include "util/spw-format.h"
#include "util/spw-program.h"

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

static void
explain (GTask *task, const SpwProcessSample *process, int code)
{
  g_autofree char *program = spw_program_get_ctl_command ();

  if (code == ESRCH)
    g_task_return_int (task, SPW_OUTCOME_DONE);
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

/* The pidfd is opened first: if the start still matches afterwards, it names the right process.
 * A row without a start was never tied to a process here, as one with the host's PID is not. */
static gboolean
check_identity (const SpwProcfs *procfs,
                const SpwProcessSample *process,
                gint64 start_ticks,
                GTask *task)
{
  SpwProcStat stat;

  if (!spw_procfs_read_stat (procfs, process->pid, &stat))
    explain (task, process, spw_is_known (start_ticks) ? ESRCH : EPERM);
  else if (!spw_is_known (process->start_ticks) || stat.start_ticks != start_ticks)
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                             _ ("PID %d now belongs to another process, so nothing was ended."),
                             (int) process->pid);
  else
    return TRUE;

  return FALSE;
}

/* Signals @process if it began at @start_ticks, and returns a SpwOutcome through @task. */
void
spw_end_process (const SpwProcfs *procfs,
                 const SpwProcessSample *process,
                 gint64 start_ticks,
                 gboolean force,
                 GTask *task)
{
  int pidfd = (int) syscall (SYS_pidfd_open, (pid_t) process->pid, 0);
  Wait *wait;

  /* A driver can name a process that is in another namespace, and that has not ended. */
  if (pidfd < 0 && !spw_is_known (start_ticks))
    g_task_return_new_error (
        task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("PID %d cannot be reached from here; it may be outside this container."),
        (int) process->pid);
  else if (pidfd < 0)
    explain (task, process, errno);
  else if (!check_identity (procfs, process, start_ticks, task))
    close (pidfd);
  else if (syscall (SYS_pidfd_send_signal, pidfd, force ? SIGKILL : SIGTERM, NULL, 0) != 0)
    {
      explain (task, process, errno);
      close (pidfd);
    }
  else
    {
      wait = g_new (Wait, 1);
      *wait = (Wait){ g_object_ref (task), pidfd, g_unix_fd_add (pidfd, G_IO_IN, exit_cb, wait),
                      g_timeout_add (PATIENCE_MS, timeout_cb, wait) };
    }
}
