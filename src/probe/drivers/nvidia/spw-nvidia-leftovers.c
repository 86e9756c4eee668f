/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/nvidia/spw-nvidia-leftovers.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "probe/clients/spw-fd-table.h"
#include "probe/spw-file.h"

/* The driver's own buffers explain less than this, and a CUDA program that is worth naming more. */
#define LEAST_UNLISTED (512 * SPW_MIB)

#define MAX_ANCESTORS 16

typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  gint64 group; /* which it shares with the process that has ended */
} Leftover;

struct _SpwNvidiaLeftovers
{
  SpwProcfs procfs;
  gboolean sees_all; /* so a PID that is not there has ended */
  char *node;        /* the card's; NULL if its number is not known */
  GArray *found;     /* of Leftover, oldest first */
  gint64 searched;   /* the memory that was without an owner at the last search */
};

/* @nvml has its device open. */
SpwNvidiaLeftovers *
spw_nvidia_leftovers_new (const char *sysroot, SpwNvml *nvml)
{
  SpwNvidiaLeftovers *self = g_new0 (SpwNvidiaLeftovers, 1);
  unsigned minor = 0;

  spw_procfs_init (&self->procfs, sysroot);
  self->sees_all =
      !self->procfs.is_container && (geteuid () == 0 || !spw_host_hides_pids (sysroot));
  if (SPW_NVML (nvml, get_minor, nvml->device, &minor) == SPW_NVML_SUCCESS)
    self->node = g_strdup_printf ("/dev/nvidia%u", minor);
  self->found = g_array_new (FALSE, FALSE, sizeof (Leftover));
  return self;
}

void
spw_nvidia_leftovers_free (SpwNvidiaLeftovers *self)
{
  spw_procfs_clear (&self->procfs);
  g_array_unref (self->found);
  g_free (self->node);
  g_free (self);
}

/* CUDA opens the node for unified memory, which a monitor and a game do not. */
static gboolean
holds_card (const SpwNvidiaLeftovers *self, gint64 pid)
{
  g_auto (GStrv) paths = spw_fd_table_list_devices (&self->procfs, (int) pid);

  return paths != NULL && g_strv_contains ((const char *const *) paths, "/dev/nvidia-uvm") &&
         (self->node == NULL || g_strv_contains ((const char *const *) paths, self->node));
}

static gboolean
has_ended (const SpwNvidiaLeftovers *self, gint64 pid)
{
  SpwProcStat stat;

  return !spw_procfs_read_stat (&self->procfs, pid, &stat) ||
         (stat.is_zombie && stat.n_threads <= 1);
}

/* Whether @pid has lost its parent, or descends through holders of the card from one that has. An
 * orphan's new parent is PID 1, or of another process group. */
static gboolean
is_orphan (const SpwNvidiaLeftovers *self,
           const SpwDeviceSample *sample,
           gint64 pid,
           SpwProcStat stat)
{
  for (guint depth = 0; depth < MAX_ANCESTORS; depth++)
    {
      SpwProcStat parent;

      if (stat.group == pid || spw_device_sample_find_process (sample, pid) != NULL)
        return FALSE;
      if (stat.parent == 1)
        return TRUE;
      if (!spw_procfs_read_stat (&self->procfs, stat.parent, &parent))
        return FALSE;
      if (!holds_card (self, stat.parent))
        return stat.is_forked && parent.group != stat.group;

      pid = stat.parent;
      stat = parent;
    }

  return FALSE;
}

/* For a process that has run a program since its fork, and so may have opened the card itself. The
 * memory may then be a living program's managed memory, or that of one which started after it. */
static gboolean
has_other_explanation (const SpwNvidiaLeftovers *self, const SpwDeviceSample *sample, gint64 pid)
{
  for (guint i = 0; i < sample->processes->len; i++)
    {
      gint64 listed = ((SpwProcessSample *) sample->processes->pdata[i])->pid;

      if (has_ended (self, listed) ? listed > pid : holds_card (self, listed))
        return TRUE;
    }

  return FALSE;
}

/* Whether @pid has the card from a process that has ended. */
static gboolean
is_leftover (const SpwNvidiaLeftovers *self,
             const SpwDeviceSample *sample,
             gint64 pid,
             const SpwProcStat *stat)
{
  if (stat->is_kernel_thread || stat->group == pid || !holds_card (self, pid) ||
      !is_orphan (self, sample, pid, *stat))
    return FALSE;
  if (stat->is_forked)
    return !holds_card (self, stat->group);

  return (stat->group == 1 || has_ended (self, stat->group)) &&
         !has_other_explanation (self, sample, pid);
}

static int
compare_ages (gconstpointer a, gconstpointer b)
{
  const Leftover *first = a, *second = b;

  if (first->start_ticks != second->start_ticks)
    return first->start_ticks < second->start_ticks ? -1 : 1;

  return first->pid < second->pid ? -1 : 1;
}

static void
search (SpwNvidiaLeftovers *self, const SpwDeviceSample *sample)
{
  g_auto (GStrv) names = spw_file_list (self->procfs.dir, "");

  g_array_set_size (self->found, 0);
  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 pid = spw_name_get_number (names[i], "");
      SpwProcStat stat;

      if (pid > 0 && pid <= SPW_PID_MAX && spw_procfs_read_stat (&self->procfs, pid, &stat) &&
          is_leftover (self, sample, pid, &stat))
        g_array_append_vals (self->found, &(Leftover){ pid, stat.start_ticks, stat.group }, 1);
    }

  g_array_sort (self->found, compare_ages);
}

/* Whether the last search still holds. */
static gboolean
is_current (const SpwNvidiaLeftovers *self, const SpwDeviceSample *sample, gint64 ownerless)
{
  for (guint i = 0; i < self->found->len; i++)
    {
      gint64 pid = g_array_index (self->found, Leftover, i).pid;

      if (has_ended (self, pid) || spw_device_sample_find_process (sample, pid) != NULL)
        return FALSE;
    }

  return ABS (ownerless - self->searched) < SPW_NOTABLE_MOVE;
}

/* Adds the rows of the process group of @oldest, as one job. Its first row gets all of @size. */
static void
add_job (const SpwNvidiaLeftovers *self,
         const Leftover *oldest,
         gint64 size,
         const char *instance,
         SpwDeviceSample *sample)
{
  for (guint i = 0; i < self->found->len; i++)
    {
      const Leftover *leftover = &g_array_index (self->found, Leftover, i);
      SpwProcessSample *row;

      if (leftover->group != oldest->group)
        continue;

      row = spw_device_sample_ensure_process (sample, leftover->pid);
      row->leftover = TRUE;
      row->job = oldest->pid;
      row->instance = g_strdup (instance);
      row->vram = leftover == oldest ? size : MIN (size, 0);
    }
}

/* Moves the memory of the @ended processes, whose rows go, to the leftovers of @oldest's group.
 * Where those are not the only ones, they get only what their group's leader had. */
static void
hand_over (const SpwNvidiaLeftovers *self,
           const Leftover *oldest,
           GPtrArray *ended,
           gint64 unlisted,
           SpwDeviceSample *sample)
{
  gboolean is_alone = TRUE, is_sure = FALSE;
  g_autofree char *instance = NULL;
  gint64 size = SPW_UNKNOWN;

  for (guint i = 0; i < self->found->len; i++)
    is_alone &= g_array_index (self->found, Leftover, i).group == oldest->group;

  for (guint i = ended->len; i > 0; i--)
    {
      SpwProcessSample *row = g_ptr_array_index (ended, i - 1);

      if (!is_alone && row->pid != oldest->group)
        continue;

      is_sure = row->pid == oldest->group && !spw_is_known (size);
      size = spw_size_add (size, row->vram);
      if (instance == NULL)
        instance = g_steal_pointer (&row->instance);
      g_ptr_array_remove_index (ended, i - 1);
      g_ptr_array_remove (sample->processes, row);
    }

  if (!spw_is_known (size) && is_alone && unlisted >= LEAST_UNLISTED)
    size = unlisted;

  add_job (self, oldest, size, instance, sample);
  spw_device_sample_find_process (sample, oldest->pid)->vram_is_estimate =
      spw_is_known (size) && !is_sure;
}

/* Adds them to a @sample that has just been given NVML's list. It searches only while memory has no
 * living owner. */
void
spw_nvidia_leftovers_add (SpwNvidiaLeftovers *self, SpwDeviceSample *sample)
{
  g_autoptr (GPtrArray) ended = g_ptr_array_new ();
  gint64 unlisted = sample->vram_used, ownerless = 0;

  if (!self->sees_all || !spw_is_known (sample->vram_used))
    return;

  for (guint i = 0; i < sample->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (sample->processes, i);

      unlisted -= MAX (process->vram, 0);
      if (!has_ended (self, process->pid))
        continue;

      g_ptr_array_add (ended, process);
      ownerless = spw_size_add (ownerless, process->vram);
    }

  if (unlisted >= LEAST_UNLISTED)
    ownerless = spw_size_add (ownerless, unlisted);
  if (ownerless == 0)
    g_array_set_size (self->found, 0);
  else if (!is_current (self, sample, ownerless))
    search (self, sample);
  self->searched = ownerless;

  for (guint i = 0; i < self->found->len; i++)
    if (spw_device_sample_find_process (sample, g_array_index (self->found, Leftover, i).pid) ==
        NULL)
      hand_over (self, &g_array_index (self->found, Leftover, i), ended, unlisted, sample);
}

/* Whether the driver lists a process of @job for another card, so that it is at work there. */
static gboolean
works_elsewhere (const SpwDeviceSample *device, gint64 job, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      for (guint j = 0; process->leftover && process->job == job && j < snapshot->devices->len; j++)
        {
          const SpwProcessSample *row =
              spw_device_sample_find_process (snapshot->devices->pdata[j], process->pid);

          if (row != NULL && !row->leftover)
            return TRUE;
        }
    }

  return FALSE;
}

static void
drop_workers_of_other_cards (SpwDeviceSample *device, const SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) dropped = g_ptr_array_new ();

  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->leftover && works_elsewhere (device, process->job, snapshot))
        g_ptr_array_add (dropped, process);
    }

  for (guint i = 0; i < dropped->len; i++)
    g_ptr_array_remove (device->processes, dropped->pdata[i]);
}

/* Checks them against the other cards of @snapshot, and adds a problem for each job that is left.
 */
void
spw_nvidia_leftovers_complete (SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  drop_workers_of_other_cards (device, snapshot);
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      g_autofree char *program = NULL, *message = NULL;

      if (!process->leftover || process->pid != process->job)
        continue;

      program = spw_program_get_ctl_command ();
      message = g_strdup_printf (
          /* Translators: a PID, our own command, and the PID again */
          _ ("A program has ended, but the workers that it left behind keep its memory (job %d). Run “%s end --job %d” to free it."),
          (int) process->pid, program, (int) process->pid);
      spw_snapshot_add_problem (snapshot, SPW_PROBLEM_LEFTOVERS, "nvml", device->id, message);
    }
}
