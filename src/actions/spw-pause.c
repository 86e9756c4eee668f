/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Pauses a process or a job by hand, and resumes one. It keeps its memory, but takes no more. */

#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "actions/spw-action.h"
#include "actions/spw-pause-record.h"
#include "actions/spw-signal.h"
#include "base/platform/spw-freezer.h"
#include "snapshot/spw-jobs.h"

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

/* This and the next return 0 or an errno. A job is frozen where that can be done, so that its shell
 * does not go on to the next command. */
static int
pause_process (const SpwProcfs *procfs, const SpwProcessSample *process, const SpwAction *action)
{
  int pidfd = spw_signal_send_to_row (procfs, process, action, 0), code = 0;
  gboolean may_freeze = action->jobs != NULL && g_str_equal (procfs->dir, "/proc");
  SpwFreezer freezer;

  if (pidfd < 0)
    return errno;

  if (spw_freezer_find (&freezer, (int32_t) process->pid) ||
      (may_freeze && spw_freezer_freeze (&freezer, (int32_t) process->pid)))
    spw_freezer_close (&freezer);
  else if (spw_signal_send_again (pidfd, SIGSTOP) != 0)
    code = errno;

  close (pidfd);
  spw_take_over_from_guard (procfs, process);
  return code;
}

static int
resume_process (const SpwProcfs *procfs, const SpwProcessSample *process, const SpwAction *action)
{
  int pidfd = spw_signal_send_to_row (procfs, process, action, SIGCONT);
  SpwFreezer freezer;

  if (pidfd < 0)
    return errno;

  close (pidfd);
  if (spw_freezer_find (&freezer, (int32_t) process->pid))
    spw_freezer_thaw (&freezer);
  spw_take_over_from_guard (procfs, process);
  if (!spw_freezer_find (&freezer, (int32_t) process->pid))
    return 0;

  spw_freezer_close (&freezer);
  return EACCES;
}

/* What the guard has paused as one job is resumed as one. */
static GPtrArray *
list_processes (const SpwAction *action, const SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) processes = spw_action_list_processes (action, snapshot);
  const SpwProcessSample *only = processes->len == 1 ? processes->pdata[0] : NULL;
  SpwPauseRecord record;

  if (action->kind == SPW_ACTION_RESUME && only != NULL &&
      spw_process_sample_has_start (only, action->start_ticks) &&
      spw_pause_record_read (&record, only->pid, only->start_ticks))
    return spw_job_list_processes (snapshot, only->job);

  return g_steal_pointer (&processes);
}

static void
run (const SpwAction *action, const SpwActionScope *scope, GTask *task)
{
  g_autoptr (GPtrArray) processes = list_processes (action, scope->newest);
  const SpwProcessSample *failed = NULL;
  int failure = 0;

  /* Nobody would be left to resume ourselves. */
  if (processes->len == 0 || action->pid == getpid ())
    {
      g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                               _ ("PID %d is not using a GPU, or is another user’s."),
                               (int) action->pid);
      return;
    }

  for (guint i = 0; i < processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (processes, i);
      int code = action->kind == SPW_ACTION_PAUSE ? pause_process (scope->procfs, process, action)
                                                  : resume_process (scope->procfs, process, action);

      /* A job's workers come and go. */
      if (code != 0 && failed == NULL && (code != ESRCH || process->pid == action->pid))
        {
          failed = process;
          failure = code;
        }
    }

  if (failed != NULL)
    explain (task, failed, failure);
  else
    g_task_return_int (task, SPW_OUTCOME_DONE);
}

static char *
describe_consequences (const SpwSnapshot *snapshot, const GPtrArray *processes)
{
  if (spw_processes_have_compositor (processes))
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
  .is_dangerous = spw_processes_have_compositor,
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
