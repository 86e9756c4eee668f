/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actions/spw-signal.h"
#include "probe/spw-file.h"
#include "queue/spw-relay.h"
#include "queue/spw-standby.h"

#define GRACE_US (2 * G_TIME_SPAN_SECOND)
#define KILL_PATIENCE_US (5 * G_TIME_SPAN_SECOND)
#define MAX_DEPTH 256
#define MAX_ENVIRONMENT_BYTES (256 * 1024)

static GPid child_pid; /* 0 once it has ended */
static int wait_status;

/* Of PIDs: the children that we had before, as a shell's `> >(tee log)` leaves one. Nullable. */
static GHashTable *inherited;

typedef struct
{
  gint64 pid;
  gint64 start_ticks;
} Descendant;

/* Of Descendant: the processes of a job that was taken over, as last seen. Since its orphans do not
 * become our children, they are known by this alone. NULL for a job that we have started. */
static GArray *adopted;
static Descendant adopted_command;

static GArray *
list_descendants (const SpwProcfs *procfs)
{
  GArray *found = g_array_new (FALSE, FALSE, sizeof (Descendant));
  g_auto (GStrv) names = spw_file_list (procfs->dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 pid = spw_name_get_number (names[i], "");
      SpwProcStat stat;

      if (pid > 0 && spw_procfs_read_stat (procfs, pid, &stat) &&
          (adopted == NULL || !stat.is_zombie) && spw_child_includes (procfs, pid))
        g_array_append_vals (found, &(Descendant){ pid, stat.start_ticks }, 1);
    }

  return found;
}

static GArray *
list_tree (void)
{
  g_auto (SpwProcfs) procfs = { 0 };

  spw_procfs_init (&procfs, NULL);
  return list_descendants (&procfs);
}

static void
note_inherited (void)
{
  g_autoptr (GArray) children = NULL;
  siginfo_t info;

  if (waitid (P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return;

  children = list_tree ();
  inherited = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < children->len; i++)
    g_hash_table_add (inherited, GINT_TO_POINTER (g_array_index (children, Descendant, i).pid));
}

/* For when we have children. */
static gboolean
has_own_children (void)
{
  g_autoptr (GArray) tree = inherited != NULL ? list_tree () : NULL;

  return tree == NULL || tree->len > 0;
}

/* Sets the command's process up, between fork and exec. It inherits the claim, which therefore
 * outlives any of our processes. */
static void
prepare_command (gpointer claim_fd)
{
  spw_relay_restore_dispositions ();
  spw_standby_send_own_pid ();
  if (*(int *) claim_fd >= 0)
    fcntl (*(int *) claim_fd, F_SETFD, 0);
}

/* @claim_fd is -1 without a claim. */
gboolean
spw_child_start (GStrv arguments, GStrv environment, int stdout_fd, int claim_fd, GError **error)
{
  note_inherited ();
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  spw_relay_start ();
  if (!g_spawn_async_with_fds (NULL, arguments, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                   G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN,
                               prepare_command, &claim_fd, &child_pid, -1, stdout_fd, -1, error))
    return FALSE;

  spw_relay_pass_on (child_pid, TRUE);
  return TRUE;
}

static gboolean
has_assignment (const SpwProcfs *procfs, gint64 pid, const char *assignment)
{
  g_autofree char *text = g_malloc (MAX_ENVIRONMENT_BYTES);
  gssize length = spw_procfs_read (procfs, pid, "environ", text, MAX_ENVIRONMENT_BYTES);

  return length > 0 && memmem (text, length, assignment, strlen (assignment)) != NULL;
}

/* Takes over the command @pid, which another process has started. Its daemons are told by
 * @assignment in their environment. */
void
spw_child_adopt (GPid pid, gint64 start_ticks, const char *assignment)
{
  g_auto (SpwProcfs) procfs = { 0 };
  g_auto (GStrv) names = NULL;

  spw_procfs_init (&procfs, NULL);
  names = spw_file_list (procfs.dir, "");
  adopted = g_array_new (FALSE, FALSE, sizeof (Descendant));
  adopted_command = (Descendant){ pid, start_ticks };
  g_array_append_val (adopted, adopted_command);
  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 other = spw_name_get_number (names[i], "");
      SpwProcStat stat;

      if (other > 0 && spw_procfs_read_stat (&procfs, other, &stat) &&
          has_assignment (&procfs, other, assignment))
        g_array_append_vals (adopted, &(Descendant){ other, stat.start_ticks }, 1);
    }
}

static SpwChildState
follow_adopted (void)
{
  GArray *tree = list_tree ();

  g_array_unref (adopted);
  adopted = tree;
  for (guint i = 0; i < adopted->len; i++)
    if (memcmp (&g_array_index (adopted, Descendant, i), &adopted_command, sizeof (Descendant)) ==
        0)
      return SPW_CHILD_RUNS;

  return adopted->len > 0 ? SPW_CHILD_LEFT_OTHERS : SPW_CHILD_GONE;
}

/* Reaps, and passes signals on. Call it each time the main loop has woken. */
SpwChildState
spw_child_tend (void)
{
  int status;
  pid_t pid;

  if (adopted != NULL)
    return follow_adopted ();

  while ((pid = waitpid (-1, &status, WNOHANG)) > 0)
    if (pid == child_pid)
      {
        child_pid = 0;
        wait_status = status;
      }
    else if (inherited != NULL)
      g_hash_table_remove (inherited, GINT_TO_POINTER (pid));

  if (child_pid == 0)
    return pid == 0 && has_own_children () ? SPW_CHILD_LEFT_OTHERS : SPW_CHILD_GONE;

  spw_relay_pass_on (child_pid, FALSE);
  return SPW_CHILD_RUNS;
}

/* Returns the status of a command that has ended, as a shell gives it. */
int
spw_child_get_status (void)
{
  return WIFEXITED (wait_status) ? WEXITSTATUS (wait_status) : 128 + WTERMSIG (wait_status);
}

gboolean
spw_child_was_killed_by (int number)
{
  return WIFSIGNALED (wait_status) && WTERMSIG (wait_status) == number;
}

static gboolean
descends_from_adopted (const SpwProcfs *procfs, gint64 pid)
{
  SpwProcStat stat;

  for (guint depth = 0; depth < MAX_DEPTH && pid > 1 && spw_procfs_read_stat (procfs, pid, &stat);
       depth++, pid = stat.parent)
    for (guint i = 0; i < adopted->len; i++)
      if (g_array_index (adopted, Descendant, i).pid == pid &&
          (!procfs->is_ours ||
           g_array_index (adopted, Descendant, i).start_ticks == stat.start_ticks))
        return TRUE;

  return FALSE;
}

/* Whether @pid is the command, or was started by it. */
gboolean
spw_child_includes (const SpwProcfs *procfs, gint64 pid)
{
  SpwProcStat stat = { .parent = pid };

  if (adopted != NULL)
    return descends_from_adopted (procfs, pid);

  for (guint depth = 0; depth < MAX_DEPTH && stat.parent > 1; depth++)
    {
      if (stat.parent == child_pid)
        return TRUE;
      if ((inherited != NULL && g_hash_table_contains (inherited, GINT_TO_POINTER (stat.parent))) ||
          !spw_procfs_read_stat (procfs, stat.parent, &stat))
        return FALSE;
      if (stat.parent == getpid ())
        return TRUE;
    }

  return FALSE;
}

void
spw_child_signal_all (int number)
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

  spw_child_signal_all (SIGTERM);
  spw_child_signal_all (SIGCONT);
  while (spw_child_tend () != SPW_CHILD_GONE)
    {
      gint64 spent_us = g_get_monotonic_time () - start_us;

      if (spent_us > GRACE_US + KILL_PATIENCE_US)
        return FALSE;
      if (spent_us > GRACE_US)
        spw_child_signal_all (SIGKILL);
      g_usleep (20 * G_TIME_SPAN_MILLISECOND);
    }

  return TRUE;
}
