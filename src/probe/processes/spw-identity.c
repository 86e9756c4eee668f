/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-identity.h"

#include "probe/processes/spw-job-finder.h"
#include "probe/processes/spw-label.h"
#include "probe/processes/spw-server-scan.h"

typedef struct
{
  SpwProcfs procfs;
  SpwIdentifier *identifier;
  SpwJobFinder *jobs;
  SpwServerScan *servers;
} State;

typedef struct
{
  GArray *on_gpu;
  GArray *named;
  GArray *shares;
  gboolean wants_nodes;
} Input;

static void
sample_free (gpointer process)
{
  if (process != NULL)
    spw_process_sample_free (process);
}

static GHashTable *
list_open_nodes (State *self, const GArray *pids)
{
  GHashTable *nodes = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_strfreev);

  for (guint i = 0; i < pids->len; i++)
    {
      int pid = g_array_index (pids, int, i);
      GStrv paths = spw_identifier_read_nodes (self->identifier, pid);

      if (paths != NULL)
        g_hash_table_insert (nodes, GINT_TO_POINTER (pid), paths);
    }

  return nodes;
}

static gpointer
run_identify (gpointer state, gconstpointer data)
{
  State *self = state;
  const Input *input = data;
  SpwIdentities *identities = g_new0 (SpwIdentities, 1);

  spw_identifier_begin_round (self->identifier);
  identities->by_pid = g_hash_table_new_full (NULL, NULL, NULL, sample_free);
  identities->exited = g_hash_table_new_full (NULL, NULL, NULL, sample_free);
  for (guint i = 0; i < input->on_gpu->len; i++)
    {
      int pid = g_array_index (input->on_gpu, int, i);
      const SpwIdentity *identity;

      if (g_hash_table_contains (identities->by_pid, GINT_TO_POINTER (pid)))
        continue;

      identity = spw_identifier_read (self->identifier, pid);
      g_hash_table_insert (identities->by_pid, GINT_TO_POINTER (pid),
                           identity != NULL ? spw_identity_create_sample (identity) : NULL);
      if (identity == NULL)
        g_hash_table_insert (identities->exited, GINT_TO_POINTER (pid),
                             spw_identifier_recall (self->identifier, pid));
    }

  identities->sharers = spw_job_finder_run (self->jobs, identities->by_pid, input->shares);
  spw_label_leave_desktop_units (identities->by_pid);
  if (input->wants_nodes && self->procfs.is_container)
    identities->open_nodes = list_open_nodes (self, input->on_gpu);

  identities->server_processes = spw_server_scan_run (self->servers, input->named, input->on_gpu);
  return identities;
}

static void
state_free (gpointer state)
{
  State *self = state;

  spw_server_scan_free (self->servers);
  spw_job_finder_free (self->jobs);
  spw_identifier_free (self->identifier);
  spw_procfs_clear (&self->procfs);
  g_free (self);
}

static void
input_free (gpointer input)
{
  g_array_unref (((Input *) input)->on_gpu);
  g_array_unref (((Input *) input)->named);
  g_array_unref (((Input *) input)->shares);
  g_free (input);
}

static void
identities_free (gpointer identities)
{
  g_hash_table_unref (((SpwIdentities *) identities)->by_pid);
  g_hash_table_unref (((SpwIdentities *) identities)->exited);
  g_ptr_array_unref (((SpwIdentities *) identities)->sharers);
  g_ptr_array_unref (((SpwIdentities *) identities)->server_processes);
  g_clear_pointer (&((SpwIdentities *) identities)->open_nodes, g_hash_table_unref);
  g_free (identities);
}

/* The task gives SpwIdentities. */
SpwTask *
spw_identity_task_new (const char *sysroot, SpwServerFilter is_server)
{
  static const SpwTaskType type = { "spw-identity", run_identify, state_free, input_free,
                                    identities_free };
  State *self = g_new0 (State, 1);

  spw_procfs_init (&self->procfs, sysroot);
  self->identifier = spw_identifier_new (&self->procfs);
  self->jobs = spw_job_finder_new (self->identifier);
  self->servers = spw_server_scan_new (&self->procfs, self->identifier, is_server);
  return spw_task_new (&type, self);
}

/* Takes @on_gpu, the PIDs that use a GPU. @scan is nullable. */
void
spw_identity_task_start (SpwTask *task,
                         GArray *on_gpu,
                         const SpwClientScan *scan,
                         gboolean wants_nodes,
                         gint64 patience_us)
{
  Input *input = g_new (Input, 1);

  input->on_gpu = on_gpu;
  input->named =
      scan != NULL ? g_array_ref (scan->named) : g_array_new (FALSE, FALSE, sizeof (int));
  input->shares =
      scan != NULL ? g_array_ref (scan->shares) : g_array_new (FALSE, FALSE, sizeof (SpwShare));
  input->wants_nodes = wants_nodes;
  spw_task_start (task, input, patience_us);
}
