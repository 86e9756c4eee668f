/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-jobs.h"

#include "snapshot/spw-apps.h"

static const SpwProcessSample *
find_first (const SpwSnapshot *snapshot, gint64 job)
{
  g_autoptr (GPtrArray) processes = spw_job_list_processes (snapshot, job);

  return processes->len > 0 ? processes->pdata[0] : NULL;
}

/* A row of the job that @pid is in, or stands for. It is the row of @pid if there is one. */
const SpwProcessSample *
spw_job_find (const SpwSnapshot *snapshot, gint64 pid)
{
  const SpwProcessSample *process = spw_snapshot_find_process (snapshot, pid);

  if (process != NULL)
    return process;

  for (guint i = 0; i < snapshot->sharers->len; i++)
    {
      const SpwProcessSample *sharer = g_ptr_array_index (snapshot->sharers, i);

      if (sharer->pid == pid)
        return find_first (snapshot, sharer->job);
    }

  return find_first (snapshot, pid);
}

/* The first process of @job that is paused. It stands for them all where a job is resumed. */
const SpwProcessSample *
spw_job_find_paused (const SpwSnapshot *snapshot, gint64 job)
{
  g_autoptr (GPtrArray) processes = spw_job_list_processes (snapshot, job);

  for (guint i = 0; i < processes->len; i++)
    if (((SpwProcessSample *) processes->pdata[i])->paused)
      return processes->pdata[i];

  return NULL;
}

static void
add_processes (GPtrArray *found, GHashTable *pids, const GPtrArray *processes, gint64 job)
{
  for (guint i = 0; i < processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (processes, i);

      if (process->job == job && g_hash_table_add (pids, &process->pid))
        g_ptr_array_add (found, process);
    }
}

/* Each process of @job that holds a GPU, once. Those that only share a client come last. */
GPtrArray *
spw_job_list_processes (const SpwSnapshot *snapshot, gint64 job)
{
  g_autoptr (GHashTable) pids = g_hash_table_new (g_int64_hash, g_int64_equal);
  GPtrArray *found = g_ptr_array_new ();

  for (guint i = 0; i < snapshot->devices->len; i++)
    add_processes (found, pids, ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes, job);
  add_processes (found, pids, snapshot->sharers, job);

  return found;
}

/* The jobs of the members of @app, as gint64. */
GArray *
spw_app_list_jobs (const SpwProcessSample *app)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (g_int64_hash, g_int64_equal);
  GArray *jobs = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (guint i = 0; i < spw_app_count_members (app); i++)
    {
      const SpwProcessSample *member = spw_app_get_member (app, i);

      if (g_hash_table_add (listed, (gpointer) &member->job))
        g_array_append_val (jobs, member->job);
    }

  return jobs;
}

static gboolean
has_pid (gconstpointer process, gconstpointer other)
{
  return ((const SpwProcessSample *) process)->pid == ((const SpwProcessSample *) other)->pid;
}

/* Whether some of @processes are clients of NVIDIA's MPS, and other processes are too. */
gboolean
spw_processes_share_mps (const SpwSnapshot *snapshot, const GPtrArray *processes)
{
  gboolean has_client = FALSE, has_neighbour = FALSE;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const GPtrArray *rows = ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes;

      for (guint j = 0; j < rows->len; j++)
        {
          if (!((SpwProcessSample *) rows->pdata[j])->mps)
            continue;

          if (g_ptr_array_find_with_equal_func ((GPtrArray *) processes, rows->pdata[j], has_pid,
                                                NULL))
            has_client = TRUE;
          else
            has_neighbour = TRUE;
        }
    }

  return has_client && has_neighbour;
}
