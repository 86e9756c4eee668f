/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Pauses a process by hand, and resumes one. A paused process keeps its memory, but takes no more.
 */

#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "actions/spw-action.h"
#include "actions/spw-signal.h"
#include "snapshot/spw-apps.h"

/* Finishes @task for a signal that failed with the errno @code. */
static void
explain (GTask *task, const SpwProcessSample *process, int code)
{
  if (code == ESRCH || code == ESTALE)
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                             /* Translators: a program's name and its PID */
                             _ ("%s (PID %d) has ended, or cannot be reached from here."),
                             process->label, (int) process->pid);
  else
    g_task_return_new_error (task, G_IO_ERROR, g_io_error_from_errno (code),
                             /* Translators: a program's name and a reason */
                             _ ("Could not pause or resume %s: %s."), process->label,
                             code == EPERM ? _ ("it belongs to another user") : g_strerror (code));
}

static void
run (const SpwAction *action, const SpwActionScope *scope, GTask *task)
{
  const SpwProcessSample *process = NULL;
  int pidfd;

  /* Nobody would be left to resume ourselves. */
  if (scope->newest != NULL && action->pid <= SPW_PID_MAX && action->pid != getpid ())
    process = spw_snapshot_find_process (scope->newest, action->pid);
  if (process == NULL)
    {
      g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                               _ ("PID %d is not using a GPU, or is another user’s."),
                               (int) action->pid);
      return;
    }

  pidfd = spw_signal_send_to_row (scope->procfs, process, action->start_ticks,
                                  action->kind == SPW_ACTION_PAUSE ? SIGSTOP : SIGCONT);
  if (pidfd < 0)
    {
      explain (task, process, errno);
      return;
    }

  close (pidfd);
  g_task_return_int (task, SPW_OUTCOME_DONE);
}

static char *
describe_consequences (const SpwSnapshot *snapshot, const SpwProcessSample *app)
{
  if (spw_app_is_compositor (app))
    return g_strdup (_ ("It draws the desktop: pausing it freezes the screen and the keyboard."));

  return g_strdup (_ ("It keeps its memory, and does nothing until it is resumed."));
}

static char *
describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome)
{
  if (action->kind == SPW_ACTION_PAUSE)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s is paused. It keeps its memory until it is resumed or ended."),
                            label);

  /* Translators: %s is a program's name */
  return g_strdup_printf (_ ("%s is running again."), label);
}

const SpwActionType spw_pause_action = {
  .name = "pause",
  .signals_process = TRUE,
  .deadline_s = 10,
  .has_target = spw_action_has_process,
  .is_dangerous = spw_app_is_compositor,
  .describe_consequences = describe_consequences,
  .run = run,
  .describe_outcome = describe_outcome,
};

const SpwActionType spw_resume_action = {
  .name = "resume",
  .signals_process = TRUE,
  .deadline_s = 10,
  .has_target = spw_action_has_process,
  .run = run,
  .describe_outcome = describe_outcome,
};
