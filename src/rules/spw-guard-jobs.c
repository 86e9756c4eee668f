/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-jobs.h"

static void
job_free (gpointer data)
{
  SpwGuardJob *job = data;

  g_clear_pointer (&job->ids, g_array_unref);
  g_clear_pointer (&job->processes, g_ptr_array_unref);
  g_clear_pointer (&job->last, spw_remedy_free);
  g_free (job->device_id);
  g_free (job);
}

void
spw_guard_jobs_clear (SpwGuardJobs *self)
{
  g_clear_pointer (&self->all, g_ptr_array_unref);
  g_clear_pointer (&self->by_pid, g_hash_table_unref);
}

/* Whether the driver gives no figures for that GPU just now, although its jobs go on. */
gboolean
spw_gpu_is_blind (const SpwSnapshot *snapshot, const char *id)
{
  const SpwDeviceSample *device = spw_snapshot_get_device (snapshot, id);

  return device != NULL && (device->state == SPW_STATE_STALLED ||
                            (device->state == SPW_STATE_ACTIVE && device->processes->len == 0 &&
                             !spw_is_known (spw_device_sample_get_used (device))));
}

/* @ids is of SpwProcessId, and nullable. */
static gboolean
has_id (const GArray *ids, const SpwProcessSample *process)
{
  for (guint i = 0; ids != NULL && i < ids->len; i++)
    {
      const SpwProcessId *id = &g_array_index (ids, SpwProcessId, i);

      if (id->pid == process->pid)
        return spw_process_sample_has_start (process, id->start_ticks);
    }

  return FALSE;
}

/* @process is nullable. */
SpwGuardJob *
spw_guard_jobs_find (const SpwGuardJobs *self, const SpwProcessSample *process)
{
  SpwGuardJob *job = NULL;

  if (process != NULL)
    job = g_hash_table_lookup (self->by_pid, &process->pid);

  return job != NULL && has_id (job->ids, process) ? job : NULL;
}

SpwGuardJob *
spw_guard_jobs_look_up (const SpwGuardJobs *self, gint32 serial)
{
  for (guint i = 0; self->all != NULL && i < self->all->len; i++)
    if (((SpwGuardJob *) self->all->pdata[i])->serial == serial)
      return self->all->pdata[i];

  return NULL;
}

/* The job that was ended with @process in it; else NULL. What comes after an end is a new job. */
static SpwGuardJob *
find_ended (const SpwGuardJobs *self, const SpwProcessSample *process)
{
  SpwGuardJob *job = spw_guard_jobs_find (self, process);

  if (job == NULL || !spw_guard_job_is (job, SPW_REMEDY_END) ||
      !has_id (job->last->processes, process))
    return NULL;

  return job;
}

/* @by_job has the groups by the job's PID, or by the negative serial of one that was ended. */
static void
add_to_groups (const SpwGuardJobs *self,
               GHashTable *by_job,
               GPtrArray *groups,
               const GPtrArray *processes,
               gboolean may_begin)
{
  for (guint i = 0; i < processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (processes, i);
      const SpwGuardJob *ended = find_ended (self, process);
      gint64 key = ended != NULL ? -1 - (gint64) (guint32) ended->serial : process->job;
      GPtrArray *group = g_hash_table_lookup (by_job, &key);

      if (group == NULL && may_begin)
        {
          group = g_ptr_array_new ();
          g_ptr_array_add (groups, group);
          g_hash_table_insert (by_job, g_memdup2 (&key, sizeof key), group);
        }
      if (group != NULL)
        g_ptr_array_add (group, process);
    }
}

/* Returns an array for each job, with its rows on all GPUs and then its sharers. */
static GPtrArray *
group_processes (const SpwGuardJobs *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GHashTable) by_job = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  GPtrArray *groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < snapshot->devices->len; i++)
    add_to_groups (self, by_job, groups,
                   ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes, TRUE);
  add_to_groups (self, by_job, groups, snapshot->sharers, FALSE);

  return groups;
}

/* A job is the same for as long as it has one of its old processes. */
static SpwGuardJob *
ensure_job (SpwGuardJobs *self, const GPtrArray *processes, double now_s)
{
  const SpwProcessSample *first = g_ptr_array_index (processes, 0);
  SpwGuardJob *job;

  for (guint i = 0; i < processes->len; i++)
    {
      job = spw_guard_jobs_find (self, processes->pdata[i]);
      if (job != NULL && job->processes == NULL &&
          (!spw_guard_job_is (job, SPW_REMEDY_END) ||
           has_id (job->last->processes, processes->pdata[i])))
        return job;
    }

  job = g_new (SpwGuardJob, 1);
  *job = (SpwGuardJob){ .serial = ++self->last_serial,
                        .first_seen_s = now_s,
                        .started_s = now_s - (double) MAX (first->elapsed_s, 0),
                        .rose_s = -INFINITY,
                        .size_when_resumed = SPW_UNKNOWN,
                        .size_when_short = SPW_UNKNOWN };
  g_ptr_array_add (self->all, job);
  return job;
}

static void
describe (SpwGuardJob *job, const SpwSnapshot *snapshot, gboolean has_past)
{
  gint64 size_before = job->size;
  g_autoptr (GArray) before = job->ids;

  job->ids = g_array_new (FALSE, FALSE, sizeof (SpwProcessId));
  job->largest = g_ptr_array_index (job->processes, 0);
  job->size = 0;
  for (guint i = 0; i < job->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (job->processes, i);

      job->size = spw_size_add (job->size, spw_process_sample_get_total (process));
      job->has_new_process |= !has_id (before, process);
      if (spw_process_sample_get_total (process) > spw_process_sample_get_total (job->largest))
        job->largest = process;
      if (!has_id (job->ids, process))
        g_array_append_vals (job->ids, &(SpwProcessId){ process->pid, process->start_ticks }, 1);
    }

  if (has_past && job->size > size_before)
    job->rose_s = snapshot->boottime_s;

  job->id = job->largest->job;
  job->uid = job->largest->uid;
  job->shell = has_id (job->ids, &(SpwProcessSample){ .pid = job->id, .start_ticks = SPW_UNKNOWN })
                   ? job->largest->shell
                   : SPW_UNKNOWN;
  g_free (job->device_id);
  job->device_id = g_strdup (((SpwDeviceSample *) snapshot->devices->pdata[job->largest->gpu])->id);
}

/* Forgets the jobs that have gone, unless their GPU cannot tell. Call spw_guard_jobs_leave_sample()
 * before @snapshot is freed. */
void
spw_guard_jobs_update (SpwGuardJobs *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) groups = NULL;
  gboolean has_past = self->all != NULL;

  if (!has_past)
    {
      self->all = g_ptr_array_new_with_free_func (job_free);
      self->by_pid = g_hash_table_new (g_int64_hash, g_int64_equal);
    }

  groups = group_processes (self, snapshot);
  for (guint i = 0; i < groups->len; i++)
    ensure_job (self, groups->pdata[i], snapshot->boottime_s)->processes =
        g_ptr_array_ref (groups->pdata[i]);

  g_hash_table_remove_all (self->by_pid);
  for (guint i = self->all->len; i > 0; i--)
    {
      SpwGuardJob *job = g_ptr_array_index (self->all, i - 1);

      if (job->processes == NULL && !spw_gpu_is_blind (snapshot, job->device_id))
        {
          g_ptr_array_remove_index (self->all, i - 1);
          continue;
        }

      if (job->processes != NULL)
        describe (job, snapshot, has_past);
      for (guint j = 0; j < job->ids->len; j++)
        if (job->processes != NULL ||
            !g_hash_table_contains (self->by_pid, &g_array_index (job->ids, SpwProcessId, j).pid))
          g_hash_table_replace (self->by_pid, &g_array_index (job->ids, SpwProcessId, j).pid, job);
    }
}

/* Drops all that points into the sample. */
void
spw_guard_jobs_leave_sample (SpwGuardJobs *self)
{
  for (guint i = 0; self->all != NULL && i < self->all->len; i++)
    {
      SpwGuardJob *job = g_ptr_array_index (self->all, i);

      g_clear_pointer (&job->processes, g_ptr_array_unref);
      job->largest = NULL;
      job->has_new_process = FALSE;
    }
}

/* Whether the guard's last remedy for it was of @kind. With none, whether that one failed. */
gboolean
spw_guard_job_is (const SpwGuardJob *self, SpwRemedyKind kind)
{
  return self->last != NULL && self->last->kind == kind;
}

/* Whether the guard has paused or ended it. */
gboolean
spw_guard_job_is_stopped (const SpwGuardJob *self)
{
  return spw_guard_job_is (self, SPW_REMEDY_PAUSE) || spw_guard_job_is (self, SPW_REMEDY_END);
}
