/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-identifier.h"

#include <unistd.h>

#include "base/platform/spw-freezer.h"
#include "base/spw-text.h"
#include "probe/clients/spw-fd-table.h"
#include "probe/processes/spw-cgroup.h"
#include "probe/processes/spw-game-marks.h"
#include "probe/processes/spw-label.h"
#include "probe/processes/spw-user-names.h"
#include "probe/processes/spw-workload.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"

/* Names and sizes can change without a sign, so they are read again after this many rounds. */
#define STALE_AFTER 10

/* A process is likeliest to exec, retitle itself or be moved to its control group while young. */
#define YOUNG_FOR 3

/* CPU time moves in ticks, one of which would pass for work over a short time. So a rate stands for
 * this long. The first comes sooner, for a command that prints once. */
#define SHORTEST_RATE_US (500 * G_TIME_SPAN_MILLISECOND)
#define FIRST_RATE_US (50 * G_TIME_SPAN_MILLISECOND)

/* What is kept of a process from one round to the next. */
typedef struct
{
  SpwIdentity identity;
  guint round; /* the last one that asked for it */
  guint age;   /* in rounds */
  gboolean names_are_due;
  gboolean has_exited;
  gboolean has_run; /* since the round before the last */
  gboolean is_stopped;
  gboolean is_frozen;
  gint64 cpu_ns;
  gint64 cpu_ticks; /* when the last rate was taken */
  gint64 newest_cpu_ticks;
  gint64 time_us;
  char comm[64];
  SpwGameEnvironment environment;
  GBytes *facts; /* what the names were made from */
  GStrv nodes;   /* as spw_identifier_read_nodes() gives them; NULL until asked for */
} Record;

struct _SpwIdentifier
{
  const SpwProcfs *procfs;
  SpwDesktopApps *apps;
  SpwContainerNames *containers;
  GHashTable *records; /* PID → Record */
  SpwUserNames *users;
  guint round;
  gint64 uptime_s;
  gboolean hides_pids;
};

static void
record_free (gpointer data)
{
  Record *record = data;

  g_clear_pointer (&record->identity.names, spw_process_sample_free);
  g_strfreev (record->identity.arguments);
  g_free (record->identity.slurm_job);
  g_clear_pointer (&record->facts, g_bytes_unref);
  g_strfreev (record->nodes);
  g_free (record);
}

/* @procfs must outlive the identifier. */
SpwIdentifier *
spw_identifier_new (const SpwProcfs *procfs)
{
  SpwIdentifier *self = g_new0 (SpwIdentifier, 1);
  g_autofree char *root = g_path_get_dirname (procfs->dir);

  self->procfs = procfs;
  self->hides_pids = spw_host_hides_pids (root);
  self->apps = spw_desktop_apps_new ();
  self->containers = spw_container_names_new (root);
  self->records = g_hash_table_new_full (NULL, NULL, NULL, record_free);
  self->users = spw_user_names_new ();
  return self;
}

void
spw_identifier_free (SpwIdentifier *self)
{
  spw_desktop_apps_free (self->apps);
  spw_container_names_free (self->containers);
  g_hash_table_unref (self->records);
  g_hash_table_unref (self->users);
  g_free (self);
}

static void
read_user (SpwIdentifier *self, SpwProcessSample *process)
{
  char text[1024];

  spw_procfs_read (self->procfs, process->pid, "status", text, sizeof text);
  process->uid = spw_find_count (text, "Uid:");
  if (process->uid > G_MAXUINT32)
    process->uid = SPW_UNKNOWN;

  g_free (process->user);
  process->user = spw_is_known (process->uid)
                      ? g_strdup (spw_user_names_find (self->users, (uid_t) process->uid))
                      : NULL;
}

/* Returns where the process comes from. */
static SpwDescent
relabel (SpwIdentifier *self, Record *record, int pid, const SpwProcStat *stat, const char *cgroup)
{
  SpwIdentity *identity = &record->identity;
  g_autoptr (GArray) lineage = spw_lineage_read (self->procfs, pid, stat, identity->arguments);
  SpwDescent descent = spw_job_rule_trace ((const SpwRelative *) lineage->data, lineage->len);
  g_autofree char *link = g_strdup_printf ("%s/%d/cwd", self->procfs->dir, pid);
  g_autofree char *path = g_file_read_link (link, NULL);
  g_autofree char *folder = path != NULL ? g_path_get_basename (path) : NULL;
  SpwLabelFacts facts = {
    .comm = stat->comm,
    .arguments = (const char *const *) identity->arguments,
    .cgroup = cgroup,
    .folder = folder,
    .is_in_terminal = stat->is_in_terminal,
    .procfs = self->procfs,
    .lineage = lineage,
    .containers = self->containers,
    .is_hidden = self->hides_pids,
  };

  g_clear_pointer (&identity->names, spw_process_sample_free);
  identity->names = spw_process_sample_new (pid);
  spw_label_apply (&facts, self->apps, identity->names);
  if (descent.origin > 0)
    spw_label_adopt (&facts, &g_array_index (lineage, SpwRelative, descent.origin),
                     identity->names);
  identity->names->game =
      spw_game_marks_find (&facts, self->apps, identity->names, &record->environment);
  identity->names->folder = spw_text_clean (path, SPW_TEXT_MAX);
  spw_workload_apply (self->procfs, cgroup, identity->names);
  g_free (identity->slurm_job);
  identity->slurm_job = spw_cgroup_find_slurm_job (cgroup);
  return descent;
}

/* Takes @arguments. A process stays in its job for as long as it runs the same command. */
static void
take_names (SpwIdentifier *self,
            Record *record,
            int pid,
            const SpwProcStat *stat,
            GStrv arguments,
            const char *cgroup)
{
  SpwIdentity *identity = &record->identity;
  g_auto (GStrv) before = identity->arguments;
  SpwDescent descent;

  identity->arguments = arguments;
  if (identity->start_ticks != stat->start_ticks)
    record->environment = (SpwGameEnvironment){ 0 };
  descent = relabel (self, record, pid, stat, cgroup);
  if (before == NULL || identity->start_ticks != stat->start_ticks ||
      !g_strv_equal ((const char *const *) before, (const char *const *) arguments))
    identity->descent = descent;
}

/* Leaves the group in which Spillway has frozen the process out of @text, and notes that. */
static void
read_cgroup (SpwIdentifier *self, Record *record, int pid, char text[SPW_TEXT_MAX])
{
  char *own;

  spw_procfs_read (self->procfs, pid, "cgroup", text, SPW_TEXT_MAX);
  own = strstr (text, "/" SPW_FREEZER_PREFIX);
  record->is_frozen = own != NULL;
  if (own != NULL)
    g_strlcpy (own, "\n", 2);
}

/* Masking and labelling are redone only when what they go by has changed. */
static void
read_names (SpwIdentifier *self, Record *record, int pid, const SpwProcStat *stat)
{
  char cmdline[2 * SPW_TEXT_MAX], cgroup[SPW_TEXT_MAX];
  gssize length = spw_procfs_read (self->procfs, pid, "cmdline", cmdline, sizeof cmdline);
  GString *text = g_string_new_len (cmdline, MAX (length, 0));
  g_autoptr (GBytes) facts = NULL;

  read_cgroup (self, record, pid, cgroup);
  g_string_append (text, cgroup);
  g_string_append (text, stat->comm);
  facts = g_string_free_to_bytes (text);
  /* The kernel drops the arguments of a process that is exiting, which keeps its names. */
  if (record->facts == NULL || record->identity.start_ticks != stat->start_ticks ||
      (length > 0 && !g_bytes_equal (facts, record->facts)) ||
      !g_str_equal (record->comm, stat->comm))
    {
      g_clear_pointer (&record->facts, g_bytes_unref);
      record->facts = g_bytes_ref (facts);
      take_names (self, record, pid, stat, spw_procfs_split (cmdline, length), cgroup);
    }

  read_user (self, record->identity.names);
  g_clear_pointer (&record->nodes, g_strfreev);
  g_strlcpy (record->comm, stat->comm, sizeof record->comm);
}

/* statm adds up the per-CPU counts, which stat does not. */
static gint64
read_rss (SpwIdentifier *self, int pid, gint64 pages_in_stat)
{
  char text[128];
  const char *rest;
  gint64 pages;

  spw_procfs_read (self->procfs, pid, "statm", text, sizeof text);
  spw_parse_count (text, 10, &rest);
  pages = spw_parse_count (rest, 10, NULL);
  return spw_size_scale (spw_is_known (pages) ? pages : pages_in_stat, sysconf (_SC_PAGESIZE));
}

static void
measure_times (SpwIdentifier *self, Record *record, gint64 start_ticks, gint64 cpu_ticks)
{
  SpwIdentity *identity = &record->identity;
  gint64 ticks_per_s = sysconf (_SC_CLK_TCK);
  gint64 now_us = g_get_monotonic_time ();
  double cpu_s =
      spw_size_to_double (spw_size_subtract (cpu_ticks, record->cpu_ticks)) / (double) ticks_per_s;
  gboolean is_same = record->time_us != 0 && identity->start_ticks == start_ticks;
  gint64 span_us = now_us - record->time_us;

  record->newest_cpu_ticks = cpu_ticks;
  identity->start_ticks = start_ticks;
  identity->elapsed_s = spw_is_known (start_ticks)
                            ? spw_size_subtract (self->uptime_s, start_ticks / ticks_per_s)
                            : SPW_UNKNOWN;
  if (is_same && span_us < (isnan (identity->cpu_percent) ? FIRST_RATE_US : SHORTEST_RATE_US))
    return;

  identity->cpu_percent = is_same ? 100 * cpu_s * G_USEC_PER_SEC / (double) span_us : NAN;
  record->cpu_ticks = cpu_ticks;
  record->time_us = now_us;
}

/* Returns FALSE for a process that is not there. */
static gboolean
read_process (SpwIdentifier *self, Record *record, int pid)
{
  SpwProcStat stat;

  if (!spw_procfs_read_stat (self->procfs, pid, &stat))
    {
      if (!spw_procfs_has_process (self->procfs, pid))
        return FALSE;
      spw_procfs_read (self->procfs, pid, "comm", stat.comm, sizeof stat.comm);
      g_strchomp (stat.comm);
    }

  if (record->names_are_due || record->is_frozen || !self->procfs->is_ours ||
      record->identity.start_ticks != stat.start_ticks || !g_str_equal (record->comm, stat.comm))
    read_names (self, record, pid, &stat);

  record->names_are_due = FALSE;
  record->identity.parent = stat.parent;
  record->is_stopped = stat.is_stopped;
  record->identity.rss = read_rss (self, pid, stat.rss_pages);
  measure_times (self, record, stat.start_ticks, stat.cpu_ticks);
  return TRUE;
}

static gboolean
refresh (SpwIdentifier *self, Record *record, int pid)
{
  gint64 before_ns = record->cpu_ns;
  gboolean is_stale = (self->round + pid) % STALE_AFTER == 0;

  record->round = self->round;
  record->names_are_due |= record->age++ < YOUNG_FOR || is_stale;
  record->cpu_ns = spw_procfs_read_cpu_ns (self->procfs, pid);
  if (!spw_cpu_clock_stands_still (before_ns, record->cpu_ns))
    {
      record->has_run = TRUE;
      return read_process (self, record, pid);
    }

  /* Freezing and thawing both make a process run for a moment. */
  if (record->has_run)
    read_cgroup (self, record, pid, (char[SPW_TEXT_MAX]){ 0 });
  record->has_run = FALSE;

  /* A process that does not run can still be swapped out. */
  if ((self->round + pid) % (3 * STALE_AFTER) == 0)
    record->identity.rss = read_rss (self, pid, SPW_UNKNOWN);
  measure_times (self, record, record->identity.start_ticks, record->newest_cpu_ticks);
  return TRUE;
}

static gboolean
is_forgotten (gpointer pid, gpointer record, gpointer self)
{
  return ((Record *) record)->round != ((SpwIdentifier *) self)->round;
}

/* Each process is read once in a round. Those that the last round did not ask for are forgotten. */
void
spw_identifier_begin_round (SpwIdentifier *self)
{
  g_hash_table_foreach_remove (self->records, is_forgotten, self);
  self->round++;
  self->uptime_s = spw_procfs_read_uptime_s (self->procfs);
}

/* NULL if there is no such process; else valid until the next round. */
const SpwIdentity *
spw_identifier_read (SpwIdentifier *self, int pid)
{
  Record *record = g_hash_table_lookup (self->records, GINT_TO_POINTER (pid));

  if (record == NULL)
    {
      record = g_new0 (Record, 1);
      g_hash_table_insert (self->records, GINT_TO_POINTER (pid), record);
    }

  if (record->round != self->round)
    record->has_exited = !refresh (self, record, pid);

  record->identity.is_paused = record->is_stopped || record->is_frozen;
  return record->has_exited ? NULL : &record->identity;
}

/* Moves a process that has been read into another job. */
void
spw_identifier_set_leader (SpwIdentifier *self, int pid, SpwLeader leader)
{
  Record *record = g_hash_table_lookup (self->records, GINT_TO_POINTER (pid));

  g_return_if_fail (record != NULL);

  record->identity.descent.leader = leader;
}

/* What a process was called that has exited, and has been asked for in each round since. NULL if it
 * was never seen. */
SpwProcessSample *
spw_identifier_recall (SpwIdentifier *self, int pid)
{
  const Record *record = g_hash_table_lookup (self->records, GINT_TO_POINTER (pid));
  SpwProcessSample *process;

  if (record == NULL || record->identity.names == NULL)
    return NULL;

  process = spw_process_sample_new (pid);
  spw_fields_merge (spw_process_fields, process, record->identity.names);
  process->start_ticks = record->identity.start_ticks;
  process->job = record->identity.descent.leader.pid;
  return process;
}

/* Returns the paths under /dev that a process has open, or NULL if it is not there or may not be
 * read. They are read again when its names are. */
GStrv
spw_identifier_read_nodes (SpwIdentifier *self, int pid)
{
  Record *record = g_hash_table_lookup (self->records, GINT_TO_POINTER (pid));

  if (record == NULL || record->has_exited)
    return NULL;

  if (record->nodes == NULL)
    record->nodes = spw_fd_table_list_devices (self->procfs, pid);

  return g_strdupv (record->nodes);
}

/* A process without GPU figures. */
SpwProcessSample *
spw_identity_create_sample (const SpwIdentity *self)
{
  SpwProcessSample *process = spw_process_sample_new (self->names->pid);

  spw_fields_merge (spw_process_fields, process, self->names);
  process->start_ticks = self->start_ticks;
  process->job = self->descent.leader.pid;
  process->shell = self->descent.shell;
  process->elapsed_s = self->elapsed_s;
  process->rss = self->rss;
  process->paused = self->is_paused;
  process->cpu_percent = self->cpu_percent;
  return process;
}
