/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-identity.h"

#include <pwd.h>
#include <unistd.h>

#include "core/spw-snapshot.h"
#include "core/spw-text.h"
#include "probe/clients/spw-procfs.h"
#include "probe/spw-file.h"

#define NAME_SIZE 128
#define COMM_LENGTH 15

/* What is kept of a process from one run to the next. */
typedef struct
{
  gint64 start_ticks;
  gint64 cpu_ticks;
  gint64 time_us;

  /* Masking and naming are redone only when these change. */
  GBytes *cmdline;
  char *comm;
  SpwProcessSample *names;
} Record;

typedef struct
{
  SpwProcfs procfs;
  GHashTable *records; /* PID → Record */
  GHashTable *users;   /* uid → name */
} Identifier;

static void
record_free (gpointer data)
{
  Record *record = data;

  g_clear_pointer (&record->cmdline, g_bytes_unref);
  g_free (record->comm);
  g_clear_pointer (&record->names, spw_process_sample_free);
  g_free (record);
}

static const char *
get_user (Identifier *self, uid_t uid)
{
  char *name = g_hash_table_lookup (self->users, GUINT_TO_POINTER (uid));
  struct passwd entry, *found = NULL;
  char buffer[4096];

  if (name != NULL)
    return name;

  getpwuid_r (uid, &entry, buffer, sizeof buffer, &found);
  name = found != NULL ? spw_text_clean (found->pw_name, NAME_SIZE) : g_strdup_printf ("%u", uid);
  g_hash_table_insert (self->users, GUINT_TO_POINTER (uid), name);

  return name;
}

static GStrv
split_arguments (const char *cmdline, gsize length)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (gsize i = 0; i < length; i += strlen (cmdline + i) + 1)
    g_strv_builder_add (builder, cmdline + i);

  return g_strv_builder_end (builder);
}

/* The kernel cuts a name at 15 bytes, and Wine's names are whatever a game calls its main thread.
 */
static char *
choose_name (const char *comm, const char *program)
{
  const char *base = program != NULL ? program : "";
  gsize length;

  for (const char *p = base; *p != '\0'; p++)
    if (*p == '/' || *p == '\\')
      base = p + 1;
  length = strlen (base);

  /* A title that a process wrote itself has its options in it, and perhaps secrets. */
  if (length > 4 && strstr (base, " -") == NULL && strchr (base, '=') == NULL &&
      g_ascii_strcasecmp (base + length - 4, ".exe") == 0)
    return spw_text_clean (base, NAME_SIZE);

  if (*comm == '\0' || (strlen (comm) == COMM_LENGTH && g_str_has_prefix (base, comm)))
    {
      g_autofree char *word = g_strndup (base, MAX (strcspn (base, " "), strlen (comm)));

      return *word != '\0' ? spw_text_clean (word, NAME_SIZE) : NULL;
    }

  return spw_text_clean (comm, NAME_SIZE);
}

static void
update_names (Identifier *self, Record *record, gint64 pid, const char *comm)
{
  char text[2 * SPW_TEXT_MAX];
  gssize length = spw_procfs_read (&self->procfs, pid, "cmdline", text, sizeof text);
  g_autoptr (GBytes) cmdline = g_bytes_new (text, MAX (length, 0));
  g_auto (GStrv) arguments = NULL;

  if (record->names != NULL && g_bytes_equal (cmdline, record->cmdline) &&
      g_str_equal (comm, record->comm))
    return;

  g_clear_pointer (&record->cmdline, g_bytes_unref);
  g_clear_pointer (&record->names, spw_process_sample_free);
  g_free (record->comm);
  record->cmdline = g_bytes_ref (cmdline);
  record->comm = g_strdup (comm);

  arguments = split_arguments (text, MAX (length, 0));
  record->names = spw_process_sample_new (pid);
  record->names->name = choose_name (comm, arguments[0]);
  if (arguments[0] != NULL)
    record->names->command = spw_text_from_arguments ((const char *const *) arguments);
}

static void
read_user (Identifier *self, SpwProcessSample *process)
{
  char text[1024];

  spw_procfs_read (&self->procfs, process->pid, "status", text, sizeof text);
  process->uid = spw_find_count (text, "Uid:");
  if (process->uid > G_MAXUINT32)
    process->uid = SPW_UNKNOWN;
  if (spw_is_known (process->uid))
    process->user = g_strdup (get_user (self, (uid_t) process->uid));
}

/* statm adds up the per-CPU counts, which stat does not. */
static gint64
read_rss (Identifier *self, gint64 pid, const SpwProcStat *stat)
{
  char text[128];
  const char *rest;
  gint64 pages;

  spw_procfs_read (&self->procfs, pid, "statm", text, sizeof text);
  spw_parse_count (text, 10, &rest);
  pages = spw_parse_count (rest, 10, NULL);

  return spw_size_scale (spw_is_known (pages) ? pages : stat->rss_pages, sysconf (_SC_PAGESIZE));
}

static void
measure_times (Record *record, const SpwProcStat *stat, gint64 uptime_s, SpwProcessSample *process)
{
  gint64 ticks_per_s = sysconf (_SC_CLK_TCK);
  gint64 now_us = g_get_monotonic_time ();
  double cpu_s = spw_size_to_double (spw_size_subtract (stat->cpu_ticks, record->cpu_ticks)) /
                 (double) ticks_per_s;

  if (record->time_us != 0 && record->start_ticks == stat->start_ticks)
    process->cpu_percent = 100 * cpu_s * G_USEC_PER_SEC / (double) (now_us - record->time_us);
  if (spw_is_known (stat->start_ticks))
    process->elapsed_s = spw_size_subtract (uptime_s, stat->start_ticks / ticks_per_s);

  process->start_ticks = record->start_ticks = stat->start_ticks;
  record->cpu_ticks = stat->cpu_ticks;
  record->time_us = now_us;
}

/* NULL for a process that is not there. */
static SpwProcessSample *
identify (Identifier *self, Record *record, gint64 pid, gint64 uptime_s)
{
  SpwProcessSample *process;
  SpwProcStat stat;

  if (!spw_procfs_read_stat (&self->procfs, pid, &stat))
    {
      if (!spw_procfs_has_process (&self->procfs, pid))
        return NULL;

      spw_procfs_read (&self->procfs, pid, "comm", stat.comm, sizeof stat.comm);
      g_strchomp (stat.comm);
    }

  process = spw_process_sample_new (pid);
  update_names (self, record, pid, stat.comm);
  spw_fields_merge (spw_process_fields, process, record->names);
  read_user (self, process);
  process->rss = read_rss (self, pid, &stat);
  measure_times (record, &stat, uptime_s, process);

  return process;
}

static void
identity_free (gpointer process)
{
  if (process != NULL)
    spw_process_sample_free (process);
}

static gpointer
run_identify (gpointer state, gconstpointer input)
{
  Identifier *self = state;
  const GArray *pids = input;
  GHashTable *identities = g_hash_table_new_full (NULL, NULL, NULL, identity_free);
  g_autoptr (GHashTable) before = self->records;
  g_autofree char *uptime = spw_file_read_line (self->procfs.dir, "uptime");
  gint64 uptime_s = spw_size_scale (spw_parse_count (uptime, 10, NULL), 1);

  self->records = g_hash_table_new_full (NULL, NULL, NULL, record_free);
  for (guint i = 0; i < pids->len; i++)
    {
      int pid = g_array_index (pids, int, i);
      Record *record = NULL;

      if (g_hash_table_contains (identities, GINT_TO_POINTER (pid)))
        continue;

      if (!g_hash_table_steal_extended (before, GINT_TO_POINTER (pid), NULL, (gpointer *) &record))
        record = g_new0 (Record, 1);
      g_hash_table_insert (self->records, GINT_TO_POINTER (pid), record);
      g_hash_table_insert (identities, GINT_TO_POINTER (pid),
                           identify (self, record, pid, uptime_s));
    }

  return identities;
}

static void
identifier_free (gpointer state)
{
  Identifier *self = state;

  spw_procfs_clear (&self->procfs);
  g_hash_table_unref (self->records);
  g_hash_table_unref (self->users);
  g_free (self);
}

/* The job takes a GArray of int PIDs. It gives a GHashTable from each of them to a
 * SpwProcessSample without GPU figures, or to NULL if there is no such process. */
SpwJob *
spw_identity_job_new (const char *sysroot)
{
  static const SpwJobType type = { "spw-identity", run_identify, identifier_free,
                                   (GDestroyNotify) g_array_unref,
                                   (GDestroyNotify) g_hash_table_unref };
  Identifier *self = g_new0 (Identifier, 1);

  spw_procfs_init (&self->procfs, sysroot);
  self->records = g_hash_table_new (NULL, NULL);
  self->users = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  return spw_job_new (&type, self);
}
