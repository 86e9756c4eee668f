/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-client-counter.h"

#include <errno.h>

#include "probe/clients/spw-engine-meter.h"
#include "probe/clients/spw-fd-finder.h"
#include "probe/clients/spw-fd-table.h"
#include "probe/spw-file.h"

#define FDINFO_SIZE 16384

/* A descriptor's number can come to mean another client, so none goes unread for longer. */
#define MAX_SCANS_UNREAD 30

/* Each holds a thread. So many mean that it is the driver that hangs. */
#define MAX_HUNG_READS 8

/* What is kept of a client from one scan to the next. */
typedef struct
{
  SpwClient client;
  SpwEngineMeter meter;
  guint scan; /* the last one that saw it */
} Record;

/* What is kept of one process's descriptor from one scan to the next. */
typedef struct
{
  SpwNodeFd fd;
  char *key;  /* of the record that it last showed; nullable */
  guint read; /* the last scan that read it; 0 if what it showed cannot be trusted */
  guint scan; /* the last one that found it */
} Descriptor;

/* A read of fdinfo that is in flight. It lives on the stack of the thread that makes it. */
typedef struct
{
  SpwNodeFd fd;
  char *key; /* as its descriptor's */
  gint64 since_us;
} Read;

struct _SpwClientCounter
{
  int is_still; /* atomic */
  GMutex lock;  /* held during a scan, except while fdinfo is read */
  SpwProcfs procfs;
  SpwFdFinder *finder;
  GHashTable *records;     /* "device id/client id" → Record */
  GHashTable *descriptors; /* fdinfo path → Descriptor */
  guint scan;
  Read *read;      /* that of the scan; nullable */
  GPtrArray *hung; /* of Read: those that were given up, and have yet to return */
};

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

static void
descriptor_free (gpointer descriptor)
{
  g_free (((Descriptor *) descriptor)->key);
  g_free (descriptor);
}

/* Writes the path of a descriptor's fdinfo. /proc does not list a thread, but has a folder for
 * it. */
static const char *
format_fdinfo_path (char path[SPW_PROC_PATH_SIZE], const SpwNodeFd *fd)
{
  return spw_procfs_format_path (path, fd->tid, "fdinfo/", fd->fd);
}

/* @info is NULL to keep the record's last figures. */
static void
count_holder (SpwClientCounter *self, Record *record, int pid, const SpwFdinfo *info)
{
  SpwClient *client = &record->client;

  if (record->scan == self->scan)
    {
      if (spw_holder_is_better (&self->procfs, pid, client->pid))
        client->pid = pid;
      return;
    }

  record->scan = self->scan;
  client->pid = pid;
  client->is_stale = FALSE;
  g_clear_pointer (&client->engines_percent, g_array_unref);
  client->has_load =
      info != NULL && spw_engine_meter_update (&record->meter, info, g_get_monotonic_time (),
                                               &client->engines_percent);
  if (info != NULL)
    {
      client->memory = info->memory;
      client->is_cut = info->is_cut;
    }
}

static char *
count_fdinfo (SpwClientCounter *self,
              const SpwScanTarget *target,
              const SpwNodeFd *fd,
              const SpwFdinfo *info)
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

/* Returns the key of the client that @text describes, or NULL if it is on no GPU of ours. @target
 * is the GPU of its node, if that is known. */
static char *
count_text (SpwClientCounter *self,
            const GArray *targets,
            const SpwScanTarget *target,
            const SpwNodeFd *fd,
            const char *text)
{
  SpwFdinfo info;

  /* The node of a partition belongs to no GPU, but its clients name their GPU's address. */
  spw_fdinfo_parse (&info, text);
  if (info.address[0] != '\0')
    target = spw_scan_targets_find (targets, info.address, NULL);

  return target != NULL ? count_fdinfo (self, target, fd, &info) : NULL;
}

static Record *
find_record (SpwClientCounter *self, const char *key)
{
  return key != NULL ? g_hash_table_lookup (self->records, key) : NULL;
}

/* Keeps what a read gave after it was given up. A client that is always slow would otherwise keep
 * its first figures. */
static void
keep_late_answer (SpwClientCounter *self, const Read *read, const char *text)
{
  Record *record = find_record (self, read->key);
  SpwFdinfo info;

  spw_fdinfo_parse (&info, text);
  if (record != NULL && *text != '\0')
    record->client.memory = info.memory;
}

/* Returns FALSE if the read was given up. Another scan then has the counter, and @descriptor may
 * have been freed. */
static gboolean
read_descriptor (SpwClientCounter *self,
                 const GArray *targets,
                 const SpwScanTarget *target,
                 Descriptor *descriptor)
{
  g_autofree char *key = g_strdup (descriptor->key);
  Read read = { descriptor->fd, key, g_get_monotonic_time () };
  char path[SPW_PROC_PATH_SIZE], text[FDINFO_SIZE];
  gboolean has_gone;

  self->read = &read;
  g_mutex_unlock (&self->lock);
  has_gone = spw_file_read (self->procfs.dir, format_fdinfo_path (path, &read.fd), text,
                            sizeof text) < 0 &&
             (errno == ENOENT || errno == ESRCH);
  g_mutex_lock (&self->lock);

  if (self->read != &read)
    {
      g_ptr_array_remove_fast (self->hung, &read);
      keep_late_answer (self, &read, text);
      return FALSE;
    }

  self->read = NULL;
  g_free (descriptor->key);
  descriptor->key = has_gone ? NULL : count_text (self, targets, target, &read.fd, text);
  descriptor->read = self->scan;
  return TRUE;
}

/* Whether the descriptor belongs to a client that hangs, so that reading it would wait for the same
 * lock. */
static gboolean
would_hang (SpwClientCounter *self, const Descriptor *descriptor)
{
  for (guint i = 0; i < self->hung->len; i++)
    {
      const Read *read = g_ptr_array_index (self->hung, i);

      if ((read->key != NULL && g_strcmp0 (read->key, descriptor->key) == 0) ||
          (read->fd.pid == descriptor->fd.pid &&
           g_str_equal (read->fd.node.name, descriptor->fd.node.name)))
        return TRUE;
    }

  return FALSE;
}

/* Counts a descriptor without reading it. Its client keeps the figures that it has, or is listed
 * without any. */
static void
count_unread (SpwClientCounter *self,
              const GArray *targets,
              const SpwScanTarget *target,
              Descriptor *descriptor)
{
  Record *record = find_record (self, descriptor->key);

  if (record != NULL)
    {
      count_holder (self, record, descriptor->fd.pid, NULL);
      return;
    }

  g_free (descriptor->key);
  descriptor->key = count_text (self, targets, target, &descriptor->fd, "");
  descriptor->read = 0;
}

/* Reads a descriptor, unless its client has been read through another: fdinfo takes a lock that the
 * client's own work needs. Returns FALSE if the scan was given up. */
static gboolean
count_descriptor (SpwClientCounter *self, const GArray *targets, Descriptor *descriptor)
{
  const SpwScanTarget *target = spw_scan_targets_find (targets, "", &descriptor->fd.node);
  Record *record = find_record (self, descriptor->key);
  gboolean is_trusted = descriptor->read != 0 && self->scan - descriptor->read < MAX_SCANS_UNREAD;
  gboolean is_known = record != NULL && is_trusted && record->scan == self->scan;
  gboolean hangs = would_hang (self, descriptor);

  if (!is_known && !hangs && (target == NULL || !target->hands_off))
    return read_descriptor (self, targets, target, descriptor);

  count_unread (self, targets, target, descriptor);
  record = find_record (self, descriptor->key);
  if (record != NULL)
    record->client.is_stale |= hangs;

  return TRUE;
}

static Descriptor *
ensure_descriptor (SpwClientCounter *self, const SpwNodeFd *fd)
{
  char path[SPW_PROC_PATH_SIZE];
  Descriptor *descriptor = g_hash_table_lookup (self->descriptors, format_fdinfo_path (path, fd));

  if (descriptor == NULL || !g_str_equal (descriptor->fd.node.name, fd->node.name))
    {
      descriptor = g_new0 (Descriptor, 1);
      g_hash_table_insert (self->descriptors, g_strdup (path), descriptor);
    }

  descriptor->fd = *fd;
  descriptor->scan = self->scan;
  if (fd->may_be_new)
    descriptor->read = 0;

  return descriptor;
}

static int
compare_last_reads (gconstpointer a, gconstpointer b)
{
  guint first = (*(Descriptor *const *) a)->read, second = (*(Descriptor *const *) b)->read;

  return (first > second) - (first < second);
}

static gboolean
is_closed (gpointer path, gpointer descriptor, gpointer self)
{
  return ((Descriptor *) descriptor)->scan != ((SpwClientCounter *) self)->scan;
}

/* Reads the descriptors, the longest unread first, so that those of one client take turns. Returns
 * FALSE if the scan was given up. */
static gboolean
count_descriptors (SpwClientCounter *self, const GArray *targets, const GArray *fds)
{
  g_autoptr (GPtrArray) descriptors = g_ptr_array_sized_new (fds->len);

  for (guint i = 0; i < fds->len; i++)
    g_ptr_array_add (descriptors, ensure_descriptor (self, &g_array_index (fds, SpwNodeFd, i)));
  g_ptr_array_sort (descriptors, compare_last_reads);

  for (guint i = 0; i < descriptors->len; i++)
    if (!count_descriptor (self, targets, descriptors->pdata[i]))
      return FALSE;

  g_hash_table_foreach_remove (self->descriptors, is_closed, self);
  return TRUE;
}

static int
compare_clients (gconstpointer a, gconstpointer b)
{
  return ((const SpwClient *) a)->pid - ((const SpwClient *) b)->pid;
}

/* Lists the clients that this scan saw, and forgets the others. */
static GArray *
collect_clients (SpwClientCounter *self)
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

static GArray *
collect_shares (SpwClientCounter *self)
{
  GArray *shares = g_array_new (FALSE, FALSE, sizeof (SpwShare));
  const Descriptor *descriptor;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->descriptors);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &descriptor))
    {
      const Record *record = find_record (self, descriptor->key);

      if (record != NULL && record->client.pid != descriptor->fd.pid)
        g_array_append_vals (shares, &(SpwShare){ descriptor->fd.pid, record->client.pid }, 1);
    }

  return shares;
}

/* Blocks, and can do so for ever. Returns NULL if it was given up meanwhile. */
SpwClientScan *
spw_client_counter_scan (SpwClientCounter *self, const GArray *targets)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_auto (SpwFindings) findings = { 0 };
  SpwClientScan *scan;

  spw_fd_finder_find (self->finder, targets->len > 0, g_atomic_int_get (&self->is_still),
                      &findings);
  self->scan++;
  if (!count_descriptors (self, targets, findings.fds))
    return NULL;

  scan = g_new0 (SpwClientScan, 1);
  scan->some_unreadable = findings.some_unreadable;
  scan->some_hidden = findings.some_hidden;
  scan->named = g_array_ref (findings.named);
  scan->clients = collect_clients (self);
  scan->shares = collect_shares (self);
  scan->gpu_ids = spw_scan_targets_list_ids (targets);
  for (guint i = 0; i < scan->clients->len; i++)
    {
      scan->some_stale |= g_array_index (scan->clients, SpwClient, i).is_stale;
      scan->some_cut |= g_array_index (scan->clients, SpwClient, i).is_cut;
    }

  return scan;
}

void
spw_client_scan_free (SpwClientScan *self)
{
  g_array_unref (self->clients);
  g_array_unref (self->shares);
  g_strfreev (self->gpu_ids);
  g_array_unref (self->named);
  g_free (self);
}

/* As in spw_fd_finder_find(), for the scans from now on. Safe from any thread. */
void
spw_client_counter_set_still (SpwClientCounter *self, gboolean is_still)
{
  g_atomic_int_set (&self->is_still, is_still);
}

/* For another thread than the scan's. If that has been in one read of fdinfo for @after_us, it is
 * given up, and TRUE is returned: a new scan may begin, and will pass over that client. */
gboolean
spw_client_counter_give_up_read (SpwClientCounter *self, gint64 after_us)
{
  gboolean hangs;

  if (!g_mutex_trylock (&self->lock))
    return FALSE;

  hangs = self->read != NULL && g_get_monotonic_time () - self->read->since_us >= after_us &&
          self->hung->len < MAX_HUNG_READS;
  if (hangs)
    g_ptr_array_add (self->hung, g_steal_pointer (&self->read));
  g_mutex_unlock (&self->lock);

  return hangs;
}

/* @names are as in spw_fd_finder_new(). */
SpwClientCounter *
spw_client_counter_new (const char *sysroot, const char *const *names)
{
  SpwClientCounter *self = g_atomic_rc_box_new0 (SpwClientCounter);

  g_mutex_init (&self->lock);
  spw_procfs_init (&self->procfs, sysroot);
  self->finder = spw_fd_finder_new (&self->procfs, sysroot, names);
  self->records = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, record_free);
  self->descriptors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, descriptor_free);
  self->hung = g_ptr_array_new ();

  return self;
}

SpwClientCounter *
spw_client_counter_ref (SpwClientCounter *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
counter_clear (gpointer data)
{
  SpwClientCounter *self = data;

  g_ptr_array_unref (self->hung);
  g_hash_table_unref (self->records);
  g_hash_table_unref (self->descriptors);
  spw_fd_finder_free (self->finder);
  spw_procfs_clear (&self->procfs);
  g_mutex_clear (&self->lock);
}

void
spw_client_counter_unref (SpwClientCounter *self)
{
  g_atomic_rc_box_release_full (self, counter_clear);
}
