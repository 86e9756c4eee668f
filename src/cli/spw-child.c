/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/spw-child.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actions/spw-signal.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-file.h"

#define GRACE_US (2 * G_TIME_SPAN_SECOND)
#define KILL_PATIENCE_US (5 * G_TIME_SPAN_SECOND)
#define MAX_DEPTH 256

/* Atomic, since a signal's handler can run on any thread. */
static int child_pid;
static guint owed_signals; /* a bit for each */

static int child_status = SPW_CHILD_RUNS;

/* The command can be running, and be seen to run, before we have learnt its PID. */
static void
send_owed_signals (void)
{
  int pid = g_atomic_int_get (&child_pid);
  guint owed = pid > 0 ? g_atomic_int_and (&owed_signals, 0) : 0;

  for (int number = 1; owed != 0 && number < 32; number++)
    if (owed & (1U << number))
      kill (pid, number);
}

/* What the terminal sends, it sends to the whole group, and the command must not get it twice. */
static void
pass_on (int number, siginfo_t *info, void *context)
{
  int saved_errno = errno;

  if (info->si_code != SI_KERNEL || number == SIGHUP)
    g_atomic_int_or (&owed_signals, 1U << number);
  send_owed_signals ();
  errno = saved_errno;
}

/* One that our caller ignores, as nohup does, stays ignored for the command. */
static void
catch_signals (void)
{
  static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
  struct sigaction action = { .sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART },
                   before;

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (sigaction (numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction (numbers[i], &action, NULL);
}

gboolean
spw_child_start (GStrv arguments, GStrv environment, int stdout_fd, GError **error)
{
  GPid pid;

  prctl (PR_SET_CHILD_SUBREAPER, 1);
  signal (SIGCHLD, SIG_DFL);
  catch_signals ();
  if (!g_spawn_async_with_fds (NULL, arguments, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                   G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN,
                               NULL, NULL, &pid, -1, stdout_fd, -1, error))
    return FALSE;

  g_atomic_int_set (&child_pid, pid);
  send_owed_signals ();
  return TRUE;
}

/* Returns FALSE once there is no child left at all. */
static gboolean
reap (void)
{
  int status;
  pid_t pid;

  while ((pid = waitpid (-1, &status, WNOHANG)) > 0)
    if (pid == child_pid)
      {
        g_atomic_int_set (&child_pid, 0);
        child_status = WIFEXITED (status) ? WEXITSTATUS (status) : 128 + WTERMSIG (status);
      }

  return pid == 0;
}

/* Its exit status as a shell gives it, or SPW_CHILD_RUNS. */
int
spw_child_get_status (void)
{
  reap ();
  return child_status;
}

static gboolean
descends_from_us (const SpwProcfs *procfs, gint64 pid)
{
  SpwProcStat stat = { .parent = pid };

  for (guint depth = 0;
       depth < MAX_DEPTH && stat.parent > 1 && spw_procfs_read_stat (procfs, stat.parent, &stat);
       depth++)
    if (stat.parent == getpid ())
      return TRUE;

  return FALSE;
}

/* What the command's processes hold of @device; unknown if none of them is listed. */
gint64
spw_child_sum_held (const SpwDeviceSample *device)
{
  g_auto (SpwProcfs) procfs = { 0 };
  gint64 held = SPW_UNKNOWN;

  spw_procfs_init (&procfs, NULL);
  for (guint i = 0; i < device->processes->len; i++)
    if (descends_from_us (&procfs, ((SpwProcessSample *) device->processes->pdata[i])->pid))
      held = spw_size_add (held, spw_device_sample_get_held (device, device->processes->pdata[i]));

  return held;
}

typedef struct
{
  gint64 pid;
  gint64 start_ticks;
} Descendant;

static GArray *
list_descendants (const SpwProcfs *procfs)
{
  GArray *found = g_array_new (FALSE, FALSE, sizeof (Descendant));
  g_auto (GStrv) names = spw_file_list (procfs->dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 pid = spw_name_get_number (names[i], "");
      SpwProcStat stat;

      if (pid > 0 && spw_procfs_read_stat (procfs, pid, &stat) && descends_from_us (procfs, pid))
        g_array_append_vals (found, &(Descendant){ pid, stat.start_ticks }, 1);
    }

  return found;
}

static void
signal_tree (int number)
{
  g_auto (SpwProcfs) procfs = { 0 };
  g_autoptr (GArray) descendants = NULL;

  spw_procfs_init (&procfs, NULL);
  descendants = list_descendants (&procfs);
  for (guint i = 0; i < descendants->len; i++)
    {
      const Descendant *process = &g_array_index (descendants, Descendant, i);
      int pidfd = spw_signal_send (&procfs, process->pid, process->start_ticks, number);

      /* The floor must also hold on a kernel, or in a container, that has no pidfds. */
      if (pidfd >= 0)
        close (pidfd);
      else if (errno == ENOSYS || errno == EPERM)
        kill ((pid_t) process->pid, number);
    }
}

/* Asks the whole tree to end, and soon kills what is left. Returns FALSE if something outlasts
 * that. */
gboolean
spw_child_stop (void)
{
  gint64 start_us = g_get_monotonic_time ();

  signal_tree (SIGTERM);
  signal_tree (SIGCONT);
  while (reap ())
    {
      gint64 spent_us = g_get_monotonic_time () - start_us;

      if (spent_us > GRACE_US + KILL_PATIENCE_US)
        return FALSE;
      if (spent_us > GRACE_US)
        signal_tree (SIGKILL);
      g_usleep (20 * G_TIME_SPAN_MILLISECOND);
    }

  return TRUE;
}
