/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/nvidia/spw-nvidia-activity.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "probe/clients/spw-fd-table.h"
#include "probe/drivers/spw-dmem.h"
#include "probe/drivers/spw-driver.h"
#include "probe/spw-file.h"
#include "snapshot/spw-apps.h"

#define BUSY_SHARE 0.1

/* How long a program is given to get from its start, or from the start of its work, to the card.
 * One that is busy for longer is at something else, and must not keep the card awake. */
#define LEAD_US (30 * G_TIME_SPAN_SECOND)

typedef struct
{
  gint64 born_us; /* 0 if it was there at the first look */
  guint round;    /* in which it was last listed */
  gboolean is_client;
  gint64 cpu_ticks;
  gint64 busy_since_us;
  gint64 busy_until_us;
} Process;

struct _SpwNvidiaActivity
{
  SpwGpu *gpu;
  SpwProcfs procfs;
  int inotify_fd;
  GHashTable *processes; /* PID → Process */
  guint round;
  gint64 checked_us;
  gint64 dmem_used;
};

SpwNvidiaActivity *
spw_nvidia_activity_new (const SpwGpu *gpu)
{
  SpwNvidiaActivity *self = g_new0 (SpwNvidiaActivity, 1);
  g_autofree char *node = spw_file_path (gpu->sysroot, "dev/nvidiactl");

  self->gpu = spw_gpu_ref (gpu);
  spw_procfs_init (&self->procfs, gpu->sysroot);
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->dmem_used = SPW_UNKNOWN;

  /* Every client opens that node. Watching it does not. */
  self->inotify_fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);
  inotify_add_watch (self->inotify_fd, node, IN_OPEN);
  return self;
}

void
spw_nvidia_activity_free (SpwNvidiaActivity *self)
{
  if (self->inotify_fd >= 0)
    close (self->inotify_fd);
  g_hash_table_unref (self->processes);
  spw_procfs_clear (&self->procfs);
  spw_gpu_unref (self->gpu);
  g_free (self);
}

static gboolean
has_driver_open (const SpwProcfs *procfs, int pid)
{
  g_auto (GStrv) paths = spw_fd_table_list_devices (procfs, pid);

  for (guint i = 0; paths != NULL && paths[i] != NULL; i++)
    if (g_str_has_prefix (paths[i], "/dev/nvidia"))
      return TRUE;

  return FALSE;
}

/* Whether a client is in the first stretch of some work. A compositor works whenever anything moves
 * on the other GPU. */
static gboolean
has_begun_work (SpwNvidiaActivity *self, int pid, Process *process, gint64 now_us)
{
  double span_s = (double) (now_us - self->checked_us) / G_USEC_PER_SEC;
  gint64 before = process->cpu_ticks, ticks;
  SpwProcStat stat;

  if (!spw_procfs_read_stat (&self->procfs, pid, &stat) || spw_name_is_compositor (stat.comm))
    return FALSE;

  /* A single tick can be a moment's work. */
  process->cpu_ticks = stat.cpu_ticks;
  ticks = spw_size_subtract (stat.cpu_ticks, before) - 1;
  if (!spw_is_known (before) ||
      (double) ticks < BUSY_SHARE * span_s * (double) sysconf (_SC_CLK_TCK))
    return FALSE;

  if (process->busy_until_us == 0 || now_us - process->busy_until_us > LEAD_US)
    process->busy_since_us = now_us;
  process->busy_until_us = now_us;
  return now_us - process->busy_since_us < LEAD_US;
}

/* A helper that a client has forked is no new client. */
static gboolean
has_inherited (SpwNvidiaActivity *self, int pid)
{
  const Process *parent;
  SpwProcStat stat;

  if (!spw_procfs_read_stat (&self->procfs, pid, &stat))
    return FALSE;

  parent = g_hash_table_lookup (self->processes, GINT_TO_POINTER (stat.parent));
  return stat.is_forked && parent != NULL && parent->is_client;
}

/* A container has nodes of its own, whose opening makes no event here, so young processes are
 * looked at in any case. */
static gboolean
check_process (SpwNvidiaActivity *self, int pid, gboolean was_opened, gint64 now_us)
{
  Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
  gboolean is_first = self->round == 1, is_new_client = FALSE;

  if (process == NULL)
    {
      process = g_new (Process, 1);
      *process = (Process){ .born_us = is_first ? 0 : now_us, .cpu_ticks = SPW_UNKNOWN };
      g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);
    }

  process->round = self->round;
  if (!process->is_client &&
      (is_first || was_opened || (process->born_us != 0 && now_us - process->born_us < LEAD_US)))
    is_new_client = process->is_client = has_driver_open (&self->procfs, pid);

  return process->is_client && (has_begun_work (self, pid, process, now_us) ||
                                (is_new_client && !is_first && !has_inherited (self, pid)));
}

static gboolean
has_gone (gpointer pid, gpointer process, gpointer round)
{
  return ((Process *) process)->round != GPOINTER_TO_UINT (round);
}

static gboolean
has_dmem_moved (SpwNvidiaActivity *self)
{
  g_autoptr (SpwDeviceSample) figures = spw_device_sample_new ();
  gint64 before = self->dmem_used;

  spw_dmem_read (self->gpu, figures);
  if (spw_is_known (before) && ABS (figures->vram_used - before) < SPW_NOTABLE_MOVE)
    return FALSE;

  self->dmem_used = figures->vram_used;
  return spw_is_known (before);
}

/* Whether there has been a sign since the last call. */
gboolean
spw_nvidia_activity_check (SpwNvidiaActivity *self)
{
  g_auto (GStrv) names = spw_file_list (self->procfs.dir, "");
  gint64 now_us = g_get_monotonic_time ();
  gboolean has_sign = has_dmem_moved (self);
  char events[4096];
  gboolean was_opened = read (self->inotify_fd, events, sizeof events) > 0;

  self->round++;
  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 pid = spw_name_get_number (names[i], "");

      if (pid > 0 && pid <= SPW_PID_MAX && !(self->procfs.is_ours && pid == getpid ()))
        has_sign |= check_process (self, (int) pid, was_opened, now_us);
    }

  g_hash_table_foreach_remove (self->processes, has_gone, GUINT_TO_POINTER (self->round));
  self->checked_us = now_us;
  return has_sign;
}
