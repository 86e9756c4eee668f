/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-client-scan.h"

#include <errno.h>

#include "probe/clients/spw-engine-meter.h"
#include "probe/clients/spw-fd-finder.h"
#include "probe/clients/spw-fd-table.h"
#include "probe/spw-file.h"

#define FDINFO_SIZE 16384

typedef struct
{
  SpwGpu *gpu;
  gboolean hands_off; /* reading its clients' fdinfo would wake it */
} Target;

/* What is kept of a client from one scan to the next. */
typedef struct
{
  SpwClient client;
  SpwEngineMeter meter;
  guint scan; /* the last one that saw it */
} Record;

typedef struct
{
  SpwProcfs procfs;
  SpwFdFinder *finder;
  GHashTable *records; /* "device id/client id" → Record */
  GHashTable *holders; /* fdinfo path → the key of the record that it last showed */
  guint scan;
} Scanner;

static void
target_clear (gpointer target)
{
  spw_gpu_unref (((Target *) target)->gpu);
}

/* The input of the job: the GPUs whose clients are wanted. */
GArray *
spw_scan_targets_new (void)
{
  GArray *targets = g_array_new (FALSE, FALSE, sizeof (Target));

  g_array_set_clear_func (targets, target_clear);

  return targets;
}

/* With @hands_off, the GPU's clients keep the figures that they last had. */
void
spw_scan_targets_add (GArray *targets, const SpwGpu *gpu, gboolean hands_off)
{
  Target target = { spw_gpu_ref (gpu), hands_off };

  g_array_append_val (targets, target);
}

static void
client_clear (gpointer data)
{
  SpwClient *client = data;

  g_clear_pointer (&client->gpu, spw_gpu_unref);
  g_clear_pointer (&client->engines_percent, g_array_unref);
}

static void
record_free (gpointer record)
{
  client_clear (&((Record *) record)->client);
  g_free (record);
}

/* By @address, or if that is empty by @node. */
static const Target *
find_target (const GArray *targets, const char *address, const SpwNode *node)
{
  for (guint i = 0; i < targets->len; i++)
    {
      const Target *target = &g_array_index (targets, Target, i);

      if (*address != '\0' ? g_ascii_strcasecmp (target->gpu->id, address) == 0
                           : spw_gpu_has_node (target->gpu, node))
        return target;
    }

  return NULL;
}

/* logind opens the compositor's node for it, and parks a copy with PID 1. Among the rest, the
 * oldest holder is the likeliest to have opened it. Lower is better. */
static gint64
rank_holder (Scanner *self, int pid)
{
  SpwProcStat stat;

  spw_procfs_read_stat (&self->procfs, pid, &stat);
  if (pid == 1)
    return G_MAXINT64;
  if (g_str_equal (stat.comm, "systemd-logind") || g_str_has_prefix (stat.comm, "elogind"))
    return G_MAXINT64 - 1;

  return spw_is_known (stat.start_ticks) ? stat.start_ticks : SPW_SIZE_MAX;
}

static gboolean
is_better_holder (Scanner *self, int pid, int other)
{
  gint64 rank, other_rank;

  if (pid == other)
    return FALSE;

  rank = rank_holder (self, pid);
  other_rank = rank_holder (self, other);

  return rank != other_rank ? rank < other_rank : pid < other;
}

/* @info is NULL to keep the record's last figures. */
static void
count_holder (Scanner *self, Record *record, int pid, const SpwFdinfo *info)
{
  SpwClient *client = &record->client;

  if (record->scan == self->scan)
    {
      if (is_better_holder (self, pid, client->pid))
        client->pid = pid;
      return;
    }

  record->scan = self->scan;
  client->pid = pid;
  g_clear_pointer (&client->engines_percent, g_array_unref);
  client->has_load =
      info != NULL && spw_engine_meter_update (&record->meter, info, g_get_monotonic_time (),
                                               &client->engines_percent);
  if (info != NULL)
    client->memory = info->memory;
}

static char *
count_fdinfo (Scanner *self, const Target *target, const SpwNodeFd *fd, const SpwFdinfo *info)
{
  char *key = spw_is_known (info->client_id)
                  ? g_strdup_printf ("%s/%" G_GINT64_FORMAT, target->gpu->id, info->client_id)
                  : g_strdup_printf ("%s/%d:%d", target->gpu->id, fd->pid, fd->fd);
  Record *record = g_hash_table_lookup (self->records, key);

  if (record == NULL)
    {
      record = g_new0 (Record, 1);
      record->client.gpu = spw_gpu_ref (target->gpu);
      g_hash_table_insert (self->records, g_strdup (key), record);
    }
  count_holder (self, record, fd->pid, info);

  return key;
}

/* Returns the key of the client behind @fd, or NULL if it has gone or is on no GPU of ours. */
static char *
count_fd (Scanner *self,
          const GArray *targets,
          const SpwNodeFd *fd,
          const char *path,
          const char *last_key)
{
  const Target *target = find_target (targets, "", &fd->node);
  char text[FDINFO_SIZE];
  SpwFdinfo info;

  text[0] = '\0';
  if (target != NULL && target->hands_off)
    {
      Record *record = last_key != NULL ? g_hash_table_lookup (self->records, last_key) : NULL;

      if (record != NULL && g_str_equal (record->client.gpu->id, target->gpu->id))
        {
          count_holder (self, record, fd->pid, NULL);
          return g_strdup (last_key);
        }
    }
  else if (spw_file_read (self->procfs.dir, path, text, sizeof text) < 0 &&
           (errno == ENOENT || errno == ESRCH))
    return NULL;

  /* The node of a partition belongs to no GPU, but its clients name their GPU's address. */
  spw_fdinfo_parse (&info, text);
  if (info.address[0] != '\0')
    target = find_target (targets, info.address, NULL);

  return target != NULL ? count_fdinfo (self, target, fd, &info) : NULL;
}

static int
compare_clients (gconstpointer a, gconstpointer b)
{
  return ((const SpwClient *) a)->pid - ((const SpwClient *) b)->pid;
}

/* Also forgets the clients that this scan did not see. */
static GArray *
collect_clients (Scanner *self)
{
  GArray *clients = g_array_new (FALSE, FALSE, sizeof (SpwClient));
  GHashTableIter iter;
  Record *record;

  g_array_set_clear_func (clients, client_clear);
  g_hash_table_iter_init (&iter, self->records);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &record))
    {
      if (record->scan != self->scan)
        {
          g_hash_table_iter_remove (&iter);
          continue;
        }

      /* The copy takes the engines, which are worked out anew each time. */
      g_array_append_val (clients, record->client);
      spw_gpu_ref (record->client.gpu);
      record->client.engines_percent = NULL;
    }
  g_array_sort (clients, compare_clients);

  return clients;
}

static GStrv
list_ids (const GArray *targets)
{
  GStrv ids = g_new0 (char *, targets->len + 1);

  for (guint i = 0; i < targets->len; i++)
    ids[i] = g_strdup (g_array_index (targets, Target, i).gpu->id);

  return ids;
}

static gpointer
run_scan (gpointer state, gconstpointer targets)
{
  Scanner *self = state;
  SpwClientScan *scan = g_new0 (SpwClientScan, 1);
  g_autoptr (GHashTable) last_holders = self->holders;
  g_auto (SpwFindings) findings = { 0 };

  spw_fd_finder_find (self->finder, ((const GArray *) targets)->len > 0, &findings);
  scan->some_unreadable = findings.some_unreadable;
  scan->named = g_array_ref (findings.named);

  self->scan++;
  self->holders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < findings.fds->len; i++)
    {
      const SpwNodeFd *fd = &g_array_index (findings.fds, SpwNodeFd, i);
      char path[SPW_PROC_PATH_SIZE];

      /* /proc does not list a thread, but has a folder for it. */
      spw_procfs_format_path (path, fd->tid, "fdinfo/", fd->fd);
      g_hash_table_insert (
          self->holders, g_strdup (path),
          count_fd (self, targets, fd, path, g_hash_table_lookup (last_holders, path)));
    }
  scan->clients = collect_clients (self);
  scan->gpu_ids = list_ids (targets);

  return scan;
}

static void
scanner_free (gpointer state)
{
  Scanner *self = state;

  g_hash_table_unref (self->records);
  g_hash_table_unref (self->holders);
  spw_fd_finder_free (self->finder);
  spw_procfs_clear (&self->procfs);
  g_free (self);
}

static void
scan_free (gpointer scan)
{
  g_array_unref (((SpwClientScan *) scan)->clients);
  g_strfreev (((SpwClientScan *) scan)->gpu_ids);
  g_array_unref (((SpwClientScan *) scan)->named);
  g_free (scan);
}

/* The job takes scan targets and gives a SpwClientScan. @names are as in spw_fd_finder_new(). */
SpwJob *
spw_client_scan_job_new (const char *sysroot, const char *const *names)
{
  static const SpwJobType type = { "spw-clients", run_scan, scanner_free,
                                   (GDestroyNotify) g_array_unref, scan_free };
  Scanner *self = g_new0 (Scanner, 1);

  spw_procfs_init (&self->procfs, sysroot);
  self->finder = spw_fd_finder_new (&self->procfs, sysroot, names);
  self->records = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, record_free);
  self->holders = g_hash_table_new (g_str_hash, g_str_equal);

  return spw_job_new (&type, self);
}
