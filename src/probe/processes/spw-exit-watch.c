/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-exit-watch.h"

#include <glib/gstdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "history/spw-job-record.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-file.h"

/* A process lets go of its GPU some time before it is reaped. */
#define AWAITED_FOR_S 5

/* A client in the background gets only some of the samples. */
#define TOLD_FOR_S 60

/* Each has a descriptor open while it runs. */
#define MAX_WATCHED 256

#define FILE_PREFIX "exit-"

/* The first version of the kernel's struct pidfd_info. Linux 6.15 has given it the exit code. */
typedef struct
{
  guint64 mask;
  guint64 cgroup;
  guint32 ids[11];
  gint32 exit_code; /* as from waitpid() */
} PidfdInfo;

#define GET_INFO _IOWR (0xFF, 11, PidfdInfo)
#define INFO_EXIT (1 << 3)

typedef struct
{
  SpwExitSample exit;
  gint64 start_ticks;
  int pidfd;     /* -1 without one */
  double seen_s; /* when it last held a GPU */
} Watched;

struct _SpwExitWatch
{
  gboolean has_own_pids;
  GHashTable *watched; /* PID → Watched */
};

static void
watched_free (gpointer data)
{
  Watched *watched = data;

  if (watched->pidfd >= 0)
    close (watched->pidfd);
  g_free (watched);
}

SpwExitWatch *
spw_exit_watch_new (const char *sysroot)
{
  SpwExitWatch *self = g_new (SpwExitWatch, 1);
  g_auto (SpwProcfs) procfs = { NULL };

  spw_procfs_init (&procfs, sysroot);
  *self = (SpwExitWatch){ procfs.is_ours, g_hash_table_new_full (NULL, NULL, NULL, watched_free) };
  return self;
}

void
spw_exit_watch_free (SpwExitWatch *self)
{
  g_hash_table_unref (self->watched);
  g_free (self);
}

static char *
get_path (const char *name)
{
  return g_build_filename (g_get_user_runtime_dir (), "spillway", name, NULL);
}

static char *
name_file (gint64 job)
{
  return g_strdup_printf (FILE_PREFIX "%" G_GINT64_FORMAT, job);
}

static gboolean
is_younger (const char *path, int age_s)
{
  GStatBuf status;

  return g_stat (path, &status) == 0 && time (NULL) - status.st_mtime <= age_s;
}

/* Tells this user's watcher how @job has ended, and removes what earlier jobs have left. */
void
spw_leave_exit_status (gint64 job, int status)
{
  g_autofree char *folder = get_path (NULL), *name = name_file (job), *path = get_path (name);
  g_autofree char *text = g_strdup_printf ("%d\n", status);
  g_auto (GStrv) names = spw_file_list (folder, FILE_PREFIX);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *other = get_path (names[i]);

      if (!is_younger (other, 2 * TOLD_FOR_S))
        g_unlink (other);
    }

  g_mkdir_with_parents (folder, 0700);
  g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

/* A file from before the job was last seen is that of an earlier one with its PID. */
static gint64
ask_run (const Watched *watched, double now_s)
{
  g_autofree char *folder = get_path (NULL), *name = name_file (watched->exit.job),
                  *path = get_path (name);
  g_autofree char *text = is_younger (path, (int) (now_s - watched->seen_s) + 2)
                              ? spw_file_read_text (folder, name)
                              : NULL;

  return text != NULL ? spw_parse_count (text, 10, NULL) : SPW_UNKNOWN;
}

static gint64
ask_kernel (const Watched *watched)
{
  PidfdInfo info = { .mask = INFO_EXIT };

  if (watched->pidfd < 0 || ioctl (watched->pidfd, GET_INFO, &info) != 0 ||
      !(info.mask & INFO_EXIT))
    return SPW_UNKNOWN;

  return WIFSIGNALED (info.exit_code) ? 128 + WTERMSIG (info.exit_code)
                                      : WEXITSTATUS (info.exit_code);
}

/* A row without a start was never tied to a process here. */
static void
see_process (SpwExitWatch *self,
             const SpwDeviceSample *device,
             const SpwProcessSample *process,
             double now_s)
{
  Watched *watched = g_hash_table_lookup (self->watched, GINT_TO_POINTER (process->pid));

  if (spw_device_sample_get_held (device, process) < SPW_LEAST_USE)
    return;

  if (watched == NULL || !spw_process_sample_has_start (process, watched->start_ticks))
    {
      if (spw_device_sample_get_held (device, process) < SPW_LEAST_JOB ||
          !spw_is_known (process->start_ticks) || g_hash_table_size (self->watched) >= MAX_WATCHED)
        return;

      watched = g_new (Watched, 1);
      *watched = (Watched){ .exit = { process->pid, process->pid, SPW_UNKNOWN },
                            .start_ticks = process->start_ticks,
                            .pidfd = (int) syscall (SYS_pidfd_open, (pid_t) process->pid, 0) };
      g_hash_table_insert (self->watched, GINT_TO_POINTER (process->pid), watched);
    }

  watched->exit.job = process->job > 0 ? process->job : watched->exit.job;
  watched->seen_s = now_s;
}

/* Adds it to @data, a snapshot, if it has left. Returns whether it is to be forgotten. */
static gboolean
tell_exit (gpointer pid, gpointer value, gpointer data)
{
  Watched *watched = value;
  SpwSnapshot *snapshot = data;
  double age_s = snapshot->boottime_s - watched->seen_s;

  if (age_s <= 0)
    return FALSE;

  if (!spw_is_known (watched->exit.status))
    watched->exit.status = ask_kernel (watched);
  if (!spw_is_known (watched->exit.status))
    watched->exit.status = ask_run (watched, snapshot->boottime_s);
  if (age_s >
      (spw_is_known (watched->exit.status) ? TOLD_FOR_S : AWAITED_FOR_S) + snapshot->interval_s)
    return TRUE;

  *spw_snapshot_add_exit (snapshot) = watched->exit;
  return FALSE;
}

/* Gives @snapshot, which has its processes, its exits. */
void
spw_exit_watch_follow (SpwExitWatch *self, SpwSnapshot *snapshot)
{
  for (guint i = 0; self->has_own_pids && i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      for (guint j = 0; j < device->processes->len; j++)
        see_process (self, device, device->processes->pdata[j], snapshot->boottime_s);
    }

  g_hash_table_foreach_remove (self->watched, tell_exit, snapshot);
}
