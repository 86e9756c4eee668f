/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "actions/spw-signal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actions/spw-pause-record.h"
#include "probe/spw-file.h"

/* The pidfd is opened first: if the start still matches afterwards, it names the right process. */
int
spw_signal_send (const SpwProcfs *procfs, gint64 pid, gint64 start_ticks, int number)
{
  int pidfd = (int) syscall (SYS_pidfd_open, (pid_t) pid, 0);
  SpwProcStat stat;
  int code;

  if (pidfd < 0)
    return -1;

  if (!spw_procfs_read_stat (procfs, pid, &stat))
    code = spw_is_known (start_ticks) ? ESRCH : EPERM;
  else if (stat.start_ticks != start_ticks)
    code = ESTALE;
  else if (spw_signal_send_again (pidfd, number) != 0)
    code = errno;
  else
    return pidfd;

  close (pidfd);
  errno = code;
  return -1;
}

/* Signals one of the processes of @action. A row without a start was never tied to a process here,
 * as one with the host's PID is not, and gets none that could match. */
int
spw_signal_send_to_row (const SpwProcfs *procfs,
                        const SpwProcessSample *process,
                        const SpwAction *action,
                        int number)
{
  gboolean has_both = process->pid == action->pid && spw_is_known (process->start_ticks) &&
                      spw_is_known (action->start_ticks);

  return spw_signal_send (procfs, process->pid,
                          has_both ? action->start_ticks : process->start_ticks, number);
}

/* Returns 0, or -1 with errno set. */
int
spw_signal_send_again (int pidfd, int number)
{
  return (int) syscall (SYS_pidfd_send_signal, pidfd, number, NULL, 0);
}

/* Makes a process that the guard has paused its user's affair again. It gets its own OOM score back
 * here, since that guard may have died.
 */
void
spw_take_over_from_guard (const SpwProcfs *procfs, const SpwProcessSample *process)
{
  g_autofree char *path = g_strdup_printf ("%s/%d/oom_score_adj", procfs->dir, (int) process->pid);
  SpwPauseRecord record;
  char score[24];
  int fd;

  if (!spw_pause_record_read (&record, process->pid, process->start_ticks))
    return;

  spw_procfs_read (procfs, process->pid, "oom_score_adj", score, sizeof score);
  if (spw_parse_count (score, 10, NULL) == SPW_OOM_FIRST_CHOICE &&
      (fd = open (path, O_WRONLY | O_CLOEXEC)) >= 0)
    {
      dprintf (fd, "%d", (int) record.oom_score);
      close (fd);
    }
  spw_pause_record_remove (&record);
}
