/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-fd-finder.h"

#include <errno.h>
#include <unistd.h>

#include "probe/clients/spw-fd-table.h"
#include "probe/clients/spw-new-pids.h"
#include "probe/clients/spw-open-watch.h"

/* A process that has run, and shows no other sign, is scanned within this many rounds. */
#define SWEEP_ROUNDS 10

/* While memory stands still, a process that has not run for so many rounds is looked at only in
 * every so many. That must divide the sweep. */
#define DORMANT_AFTER 10
#define DORMANT_ROUNDS 5

/* A process takes its name with exec(), which mostly comes soon after it began. */
#define YOUNG_FOR 3

typedef struct
{
  int pid;
  guint born;   /* the round */
  guint ran;    /* the last round that found its clock moved */
  guint listed; /* the last round whose listing had it */
  gint64 cpu_ns;
  gint64 n_fds; /* as the kernel gave it before the last scan; 0 before Linux 6.2 */
  GArray *fds;  /* of SpwNodeFd; NULL for none */
  guint is_new : 1;
  guint is_dirty : 1; /* it has run since that scan */
  guint is_unreadable : 1;
  guint is_kernel_thread : 1;
  guint is_named : 1;
  guint may_have_new_clients : 1; /* behind descriptors that it had before */
} Process;

struct _SpwFdFinder
{
  const SpwProcfs *procfs;
  GStrv names;
  SpwNewPids *new_pids;
  SpwOpenWatch *watch; /* NULL where every process is scanned anyway */
  GPtrArray *processes;
  GHashTable *by_pid;
  guint round;
  gboolean wants_nodes;
  guint stirred; /* the last round with a sign of a new client */
  gboolean hides_processes;
};

static void
process_free (gpointer process)
{
  g_clear_pointer (&((Process *) process)->fds, g_array_unref);
  g_free (process);
}

/* @procfs must outlive the finder. @names are the beginnings of names, in any case. */
SpwFdFinder *
spw_fd_finder_new (const SpwProcfs *procfs, const char *sysroot, const char *const *names)
{
  SpwFdFinder *self = g_new0 (SpwFdFinder, 1);

  self->procfs = procfs;
  self->names = g_strdupv ((GStrv) names);
  self->new_pids = spw_new_pids_new (procfs);
  self->watch = procfs->is_ours ? spw_open_watch_new (sysroot) : NULL;
  self->processes = g_ptr_array_new_with_free_func (process_free);
  self->by_pid = g_hash_table_new (NULL, NULL);
  return self;
}

void
spw_fd_finder_free (SpwFdFinder *self)
{
  g_strfreev (self->names);
  spw_new_pids_free (self->new_pids);
  g_clear_pointer (&self->watch, spw_open_watch_free);
  g_hash_table_unref (self->by_pid);
  g_ptr_array_unref (self->processes);
  g_free (self);
}

/* Returns TRUE if all processes were listed. */
static gboolean
admit_new_pids (SpwFdFinder *self)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (int));
  gboolean is_whole = spw_new_pids_list (self->new_pids, pids);
  int own_pid = self->procfs->is_ours && pids->len > 0 ? getpid () : 0;

  for (guint i = 0; i < pids->len; i++)
    {
      int pid = g_array_index (pids, int, i);
      Process *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

      if (pid == own_pid)
        continue;
      if (process == NULL)
        {
          process = g_new0 (Process, 1);
          g_ptr_array_add (self->processes, process);
          g_hash_table_insert (self->by_pid, GINT_TO_POINTER (pid), process);
        }

      if (process->pid == 0 || spw_new_pids_include (self->new_pids, pid))
        *process = (Process){
          .pid = pid, .born = self->round, .ran = self->round, .fds = process->fds, .is_new = TRUE
        };
      process->listed = self->round;
    }

  /* hidepid does not even list other users' processes. */
  if (is_whole)
    self->hides_processes = self->procfs->is_real && !spw_procfs_has_process (self->procfs, 1);

  return is_whole;
}

static void
read_name (SpwFdFinder *self, Process *process)
{
  char comm[64];

  process->is_named = FALSE;
  if (self->names == NULL ||
      spw_procfs_read (self->procfs, process->pid, "comm", comm, sizeof comm) <= 0)
    return;

  /* Nix puts a dot before the name of a program that it has wrapped. */
  for (guint i = 0; self->names[i] != NULL; i++)
    process->is_named |= g_ascii_strncasecmp (comm + strspn (comm, "."), self->names[i],
                                              strlen (self->names[i])) == 0;
}

static void
scan (SpwFdFinder *self, Process *process, gint64 n_fds)
{
  SpwFdTable table = SPW_FD_TABLE_READ;

  g_clear_pointer (&process->fds, g_array_unref);
  if (self->wants_nodes)
    table = spw_fd_table_scan (self->procfs, process->pid, n_fds, &process->fds);

  process->n_fds = n_fds;
  process->is_unreadable = table == SPW_FD_TABLE_UNREADABLE;
  process->is_kernel_thread = table == SPW_FD_TABLE_KERNEL;
  process->is_new = process->is_dirty = FALSE;
  read_name (self, process);
}

/* Whether nothing has hinted at a new client. A hint counts for two rounds, since a process's clock
 * can lag behind it. */
static gboolean
is_calm (const SpwFdFinder *self)
{
  return self->round - self->stirred > 1;
}

static gboolean
is_swept (const SpwFdFinder *self, const Process *process)
{
  return (self->round + process->pid) % SWEEP_ROUNDS == 0;
}

/* Whether this round passes over it. A client or a server must be seen to exit at once. */
static gboolean
is_left_dormant (const SpwFdFinder *self, const Process *process)
{
  return is_calm (self) && self->round - process->ran > DORMANT_AFTER && !process->is_dirty &&
         process->fds == NULL && !process->is_named &&
         (self->round + process->pid) % DORMANT_ROUNDS != 0;
}

/* Returns FALSE if the process has gone. The clock is read first, so that whatever the process does
 * after the scan moves it. */
static gboolean
refresh (SpwFdFinder *self, Process *process, gboolean node_was_opened)
{
  gint64 before_ns = process->cpu_ns, n_fds;
  gboolean has_run, is_due = is_swept (self, process);

  if ((process->is_kernel_thread && !is_due) || is_left_dormant (self, process))
    return TRUE;

  process->cpu_ns = spw_procfs_read_cpu_ns (self->procfs, process->pid);
  if (!spw_is_known (process->cpu_ns) && errno == EINVAL && self->procfs->has_clocks)
    return FALSE;

  has_run = !spw_cpu_clock_stands_still (before_ns, process->cpu_ns);
  process->is_dirty |= has_run;
  if (has_run)
    process->ran = self->round;
  is_due |= node_was_opened || process->is_new || process->cpu_ns < before_ns ||
            !spw_is_known (process->cpu_ns);
  if (!process->is_dirty || (!has_run && !is_due))
    return TRUE;

  n_fds = self->wants_nodes ? spw_fd_table_count (self->procfs, process->pid) : 0;
  if (is_due || n_fds != process->n_fds || !spw_fd_table_still_holds (self->procfs, process->fds))
    {
      process->may_have_new_clients = node_was_opened || process->is_new;
      scan (self, process, n_fds);
    }
  else if (self->round - process->born < YOUNG_FOR)
    read_name (self, process);

  return TRUE;
}

static void
add_fds (GArray *fds, Process *process)
{
  for (guint i = 0; process->fds != NULL && i < process->fds->len; i++)
    {
      SpwNodeFd fd = g_array_index (process->fds, SpwNodeFd, i);

      fd.may_be_new = process->may_have_new_clients;
      g_array_append_val (fds, fd);
    }

  process->may_have_new_clients = FALSE;
}

/* Runs one round. Without @wants_nodes, only the names are looked for. @is_still tells that no
 * GPU's memory has moved, so that a new client is unlikely. */
void
spw_fd_finder_find (SpwFdFinder *self,
                    gboolean wants_nodes,
                    gboolean is_still,
                    SpwFindings *findings)
{
  gboolean node_was_opened = self->watch != NULL && spw_open_watch_check (self->watch);
  gboolean is_whole, starts_afresh = wants_nodes != self->wants_nodes;

  self->round++;
  self->wants_nodes = wants_nodes;
  if (!is_still || node_was_opened || self->watch == NULL ||
      !spw_open_watch_is_working (self->watch))
    self->stirred = self->round;
  is_whole = admit_new_pids (self);
  *findings = (SpwFindings){ g_array_new (FALSE, FALSE, sizeof (SpwNodeFd)),
                             g_array_new (FALSE, FALSE, sizeof (int)),
                             .some_unreadable = self->hides_processes,
                             .some_hidden = self->hides_processes };

  for (guint i = self->processes->len; i > 0; i--)
    {
      Process *process = g_ptr_array_index (self->processes, i - 1);

      if (starts_afresh)
        process->is_new = process->is_dirty = TRUE;
      if ((is_whole && process->listed != self->round) || !refresh (self, process, node_was_opened))
        {
          g_hash_table_remove (self->by_pid, GINT_TO_POINTER (process->pid));
          g_ptr_array_remove_index_fast (self->processes, i - 1);
          continue;
        }

      add_fds (findings->fds, process);
      if (process->is_named)
        g_array_append_val (findings->named, process->pid);
      findings->some_unreadable |= process->is_unreadable;
    }
}

void
spw_findings_clear (SpwFindings *self)
{
  g_clear_pointer (&self->fds, g_array_unref);
  g_clear_pointer (&self->named, g_array_unref);
}
