/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-fd-finder.h"

#include <time.h>
#include <unistd.h>

#include "probe/spw-file.h"

typedef struct
{
  gint64 cpu_ns; /* when it was last scanned */
  gboolean readable;
  GArray *fds; /* of SpwNodeFd */
} Process;

struct _SpwFdFinder
{
  const SpwProcfs *procfs;
  GHashTable *processes; /* PID → Process */
};

static void
process_free (gpointer data)
{
  Process *process = data;

  g_array_unref (process->fds);
  g_free (process);
}

/* @procfs must outlive the finder. */
SpwFdFinder *
spw_fd_finder_new (const SpwProcfs *procfs)
{
  SpwFdFinder *self = g_new0 (SpwFdFinder, 1);

  self->procfs = procfs;
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, process_free);

  return self;
}

void
spw_fd_finder_free (SpwFdFinder *self)
{
  g_hash_table_unref (self->processes);
  g_free (self);
}

static gint64
read_cpu_ns (SpwFdFinder *self, int pid)
{
  struct timespec time;
  clockid_t clock;

  if (!self->procfs->is_ours || clock_getcpuclockid (pid, &clock) != 0 ||
      clock_gettime (clock, &time) != 0)
    return SPW_UNKNOWN;

  return time.tv_sec * G_GINT64_CONSTANT (1000000000) + time.tv_nsec;
}

/* A process that has not run has opened nothing, and its clock is far cheaper than its table. */
static Process *
refresh_process (SpwFdFinder *self, int pid, Process *process)
{
  gint64 cpu_ns = read_cpu_ns (self, pid);

  if (process != NULL && cpu_ns > 0 && cpu_ns == process->cpu_ns)
    return process;

  g_clear_pointer (&process, process_free);
  process = g_new0 (Process, 1);
  process->cpu_ns = cpu_ns;
  process->fds = g_array_new (FALSE, FALSE, sizeof (SpwNodeFd));
  process->readable = spw_fd_table_scan (self->procfs, pid, process->fds);

  return process;
}

/* Returns a new array of SpwNodeFd. */
GArray *
spw_fd_finder_find (SpwFdFinder *self, gboolean *some_unreadable)
{
  g_autoptr (GHashTable) before = g_steal_pointer (&self->processes);
  g_auto (GStrv) names = spw_file_list (self->procfs->dir, "");
  GArray *found = g_array_new (FALSE, FALSE, sizeof (SpwNodeFd));
  int own_pid = self->procfs->is_ours ? getpid () : 0;

  /* hidepid does not even list other users' processes. */
  *some_unreadable = self->procfs->is_real && !spw_procfs_has_process (self->procfs, 1);

  self->processes = g_hash_table_new_full (NULL, NULL, NULL, process_free);
  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 pid = spw_name_get_number (names[i], "");
      Process *process = NULL;

      if (pid <= 0 || pid > G_MAXINT || pid == own_pid)
        continue;

      g_hash_table_steal_extended (before, GINT_TO_POINTER (pid), NULL, (gpointer *) &process);
      process = refresh_process (self, (int) pid, process);
      g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);

      g_array_append_vals (found, process->fds->data, process->fds->len);
      *some_unreadable |= !process->readable;
    }

  return found;
}
