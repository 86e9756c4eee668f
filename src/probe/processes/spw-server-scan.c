/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-server-scan.h"

#include "probe/processes/spw-listeners.h"

#define MAX_ANCESTORS 16

/* Listing the sockets takes milliseconds. It is done in each round after a change, then less and
 * less often, down to this. */
#define MAX_ROUNDS_BETWEEN_LISTS 32

struct _SpwServerScan
{
  const SpwProcfs *procfs;
  SpwIdentifier *identifier;
  SpwServerFilter is_server;
  GPtrArray *last; /* of SpwServerProcess */
  guint quiet_rounds;
};

static GPtrArray *
create_list (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) spw_server_process_free);
}

/* @procfs and @identifier must outlive the scan. */
SpwServerScan *
spw_server_scan_new (const SpwProcfs *procfs, SpwIdentifier *identifier, SpwServerFilter is_server)
{
  SpwServerScan *self = g_new0 (SpwServerScan, 1);

  *self = (SpwServerScan){ procfs, identifier, is_server, create_list () };
  return self;
}

void
spw_server_scan_free (SpwServerScan *self)
{
  g_ptr_array_unref (self->last);
  g_free (self);
}

static SpwServerProcess *
find (const GPtrArray *processes, gint64 pid)
{
  for (guint i = 0; i < processes->len; i++)
    if (((SpwServerProcess *) processes->pdata[i])->identity->pid == pid)
      return processes->pdata[i];

  return NULL;
}

static GArray *
read_ancestors (SpwServerScan *self, gint64 parent)
{
  GArray *ancestors = g_array_new (FALSE, FALSE, sizeof (int));
  SpwProcStat stat = { .parent = parent };

  while (stat.parent > 0 && stat.parent <= SPW_PID_MAX && ancestors->len < MAX_ANCESTORS)
    {
      int pid = (int) stat.parent;

      g_array_append_val (ancestors, pid);
      spw_procfs_read_stat (self->procfs, pid, &stat);
    }

  return ancestors;
}

/* Returns the parent of @pid, which is unknown if it has gone. */
static gint64
add (SpwServerScan *self, GPtrArray *processes, gint64 pid)
{
  const SpwIdentity *identity =
      pid > 0 && pid <= SPW_PID_MAX ? spw_identifier_read (self->identifier, (int) pid) : NULL;
  const SpwServerProcess *before = find (self->last, pid);
  SpwServerProcess *process;

  if (identity == NULL || find (processes, pid) != NULL)
    return identity != NULL ? identity->parent : SPW_UNKNOWN;

  process = g_new0 (SpwServerProcess, 1);
  process->identity = spw_identity_create_sample (identity);
  process->arguments = g_strdupv (identity->arguments);
  if (before != NULL && before->identity->start_ticks == identity->start_ticks &&
      (before->ancestors->len == 0 ||
       g_array_index (before->ancestors, int, 0) == identity->parent))
    {
      process->ancestors = g_array_ref (before->ancestors);
      process->listeners = g_array_ref (before->listeners);
      process->listeners_are_own = before->listeners_are_own;
      process->socket_path = g_strdup (before->socket_path);
    }
  else
    {
      process->ancestors = read_ancestors (self, identity->parent);
      self->quiet_rounds = 0;
    }

  g_ptr_array_add (processes, process);
  return identity->parent;
}

/* A server's workers can have any name, but they do use the GPU. */
static void
add_workers (SpwServerScan *self, GPtrArray *processes, const GArray *named, const GArray *on_gpu)
{
  for (guint i = 0; i < on_gpu->len; i++)
    {
      const SpwIdentity *identity =
          spw_identifier_read (self->identifier, g_array_index (on_gpu, int, i));

      for (guint j = 0; identity != NULL && j < named->len; j++)
        if (identity->parent == g_array_index (named, int, j))
          add (self, processes, identity->names->pid);
    }
}

static void
update_listeners (SpwServerScan *self, GPtrArray *processes)
{
  guint round = self->quiet_rounds++;
  g_autoptr (GArray) sockets = NULL;

  if ((round & (round - 1)) != 0 && round % MAX_ROUNDS_BETWEEN_LISTS != 0)
    return;

  sockets = spw_sockets_read (self->procfs);
  for (guint i = 0; i < processes->len; i++)
    spw_sockets_assign (sockets, self->procfs, processes->pdata[i]);
}

/* A server can have any name, such as an interpreter's, so every GPU process is offered too. */
static GArray *
list_candidates (SpwServerScan *self, const GArray *named, const GArray *on_gpu)
{
  GArray *candidates = g_array_copy ((GArray *) named);

  for (guint i = 0; i < on_gpu->len; i++)
    {
      int pid = g_array_index (on_gpu, int, i);
      const SpwIdentity *identity = spw_identifier_read (self->identifier, pid);

      if (identity != NULL && self->is_server (&(SpwServerProcess){
                                  .identity = identity->names, .arguments = identity->arguments }))
        g_array_append_val (candidates, pid);
    }

  return candidates;
}

/* Takes the PIDs with a server's name, and those that use a GPU. Returns a list of SpwServerProcess
 * that is never changed again: the possible servers, their parents, and their children on a GPU. */
GPtrArray *
spw_server_scan_run (SpwServerScan *self, const GArray *named, const GArray *on_gpu)
{
  g_autoptr (GArray) candidates = list_candidates (self, named, on_gpu);
  GPtrArray *processes = create_list ();

  for (guint i = 0; i < candidates->len; i++)
    add (self, processes, add (self, processes, g_array_index (candidates, int, i)));

  if (processes->len > 0)
    {
      add_workers (self, processes, candidates, on_gpu);
      update_listeners (self, processes);
    }

  g_ptr_array_unref (self->last);
  self->last = g_ptr_array_ref (processes);
  return processes;
}
