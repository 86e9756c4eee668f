/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"

#define MAX_ENVIRONMENT_BYTES (256 * 1024)

#define PF_FORKNOEXEC 0x00000040
#define PF_KTHREAD 0x00200000
#define PTY_SLAVE_MAJOR 136

/* Field numbers as in proc_pid_stat(5). */
enum
{
  FIELD_STATE = 3,
  FIELD_PARENT = 4,
  FIELD_GROUP = 5,
  FIELD_TERMINAL = 7,
  FIELD_FLAGS = 9,
  FIELD_USER_TICKS = 14,
  FIELD_SYSTEM_TICKS = 15,
  FIELD_THREADS = 20,
  FIELD_START_TICKS = 22,
  FIELD_RSS = 24,
  N_FIELDS
};

void
spw_procfs_init (SpwProcfs *self, const char *sysroot)
{
  g_autofree char *own_pid = NULL;
  struct statfs status;

  self->dir = spw_file_path (sysroot, "proc");
  self->is_real = statfs (self->dir, &status) == 0 && status.f_type == PROC_SUPER_MAGIC;

  self->fd = open (self->dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
  own_pid = spw_file_read_link_name (self->dir, "self");
  self->is_ours = self->is_real && spw_parse_count (own_pid, 10, NULL) == getpid ();
  self->is_container = spw_host_is_container (sysroot);
  self->has_clocks = spw_is_known (spw_procfs_read_cpu_ns (self, getpid ()));
}

void
spw_procfs_clear (SpwProcfs *self)
{
  if (self->dir != NULL && self->fd >= 0)
    close (self->fd);
  g_clear_pointer (&self->dir, g_free);
}

/* Returns "@pid/@name" in @buffer, with @number behind it unless that is unknown. */
const char *
spw_procfs_format_path (char buffer[SPW_PROC_PATH_SIZE],
                        gint64 pid,
                        const char *name,
                        gint64 number)
{
  char digits[SPW_DIGITS_SIZE];
  char *end = g_stpcpy (g_stpcpy (g_stpcpy (buffer, spw_print_digits (digits, pid)), "/"), name);

  if (spw_is_known (number))
    g_stpcpy (end, spw_print_digits (digits, number));

  return buffer;
}

/* As spw_file_read(), for a file of the process. */
gssize
spw_procfs_read (const SpwProcfs *self, gint64 pid, const char *name, char *buffer, gsize size)
{
  char path[SPW_PROC_PATH_SIZE];

  spw_procfs_format_path (path, pid, name, SPW_UNKNOWN);

  return spw_file_read (self->dir, path, buffer, size);
}

/* Splits what was read from cmdline or environ at its NULs. @length is -1 if that failed. */
GStrv
spw_procfs_split (const char *text, gssize length)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (gssize i = 0; i < length; i += (gssize) strlen (text + i) + 1)
    g_strv_builder_add (builder, text + i);

  return g_strv_builder_end (builder);
}

/* It can hold secrets. Only the process's user and root can read it, and for others it is empty. */
GStrv
spw_procfs_read_environment (const SpwProcfs *self, gint64 pid)
{
  g_autofree char *text = g_malloc (MAX_ENVIRONMENT_BYTES);

  return spw_procfs_split (text,
                           spw_procfs_read (self, pid, "environ", text, MAX_ENVIRONMENT_BYTES));
}

gboolean
spw_procfs_has_process (const SpwProcfs *self, gint64 pid)
{
  char name[24];

  g_snprintf (name, sizeof name, "%" G_GINT64_FORMAT, pid);

  return spw_file_exists (self->dir, name);
}

gboolean
spw_procfs_read_stat (const SpwProcfs *self, gint64 pid, SpwProcStat *stat)
{
  char text[1024];

  spw_procfs_read (self, pid, "stat", text, sizeof text);

  return spw_proc_stat_parse (stat, text);
}

/* Whatever cannot be parsed is unknown; returns FALSE if that is everything. */
gboolean
spw_proc_stat_parse (SpwProcStat *stat, const char *text)
{
  /* The name can hold anything, brackets too, so only the last one ends it. */
  const char *open = strchr (text, '(');
  const char *close = open != NULL ? strrchr (open, ')') : NULL;
  const char *rest = close != NULL ? close + 1 : "";
  gint64 fields[N_FIELDS];

  *stat = (SpwProcStat){ .is_stopped = g_str_has_prefix (rest, " T"),
                         .is_zombie = g_str_has_prefix (rest, " Z") };
  if (close != NULL)
    g_strlcpy (stat->comm, open + 1, MIN (sizeof stat->comm, (gsize) (close - open)));

  for (guint i = FIELD_STATE; i < N_FIELDS; i++)
    {
      const char *end;
      gint64 value = spw_parse_count (rest, 10, &end);

      rest += strspn (rest, " ");
      rest += strcspn (rest, " \n");
      fields[i] = end == rest && value <= SPW_SIZE_MAX ? value : SPW_UNKNOWN;
    }

  stat->parent = fields[FIELD_PARENT];
  stat->group = fields[FIELD_GROUP];
  stat->is_forked = fields[FIELD_FLAGS] > 0 && (fields[FIELD_FLAGS] & PF_FORKNOEXEC) != 0;
  stat->is_in_terminal =
      fields[FIELD_TERMINAL] > 0 && (fields[FIELD_TERMINAL] >> 8 & 0xff8) == PTY_SLAVE_MAJOR;
  stat->is_kernel_thread = fields[FIELD_FLAGS] > 0 && (fields[FIELD_FLAGS] & PF_KTHREAD) != 0;
  stat->cpu_ticks = spw_size_add (fields[FIELD_USER_TICKS], fields[FIELD_SYSTEM_TICKS]);
  stat->n_threads = fields[FIELD_THREADS];
  stat->start_ticks = fields[FIELD_START_TICKS];
  stat->rss_pages = fields[FIELD_RSS];

  return close != NULL;
}

/* The CPU time of all threads of @pid, for one cheap system call. Unknown with errno set to EINVAL
 * if there is no such process, which is also the answer for a thread's id. */
gint64
spw_procfs_read_cpu_ns (const SpwProcfs *self, int pid)
{
  /* The kernel's encoding. clock_getcpuclockid() would double the calls, to check it. */
  clockid_t clock = (clockid_t) (~(guint) pid << 3 | 2);
  struct timespec time;

  errno = ENOTSUP;
  if (!self->is_ours || pid <= 0 || pid > SPW_PID_MAX || clock_gettime (clock, &time) != 0)
    return SPW_UNKNOWN;

  return time.tv_sec * G_GINT64_CONSTANT (1000000000) + time.tv_nsec;
}

/* Whether two readings of that clock prove that the process has not run. Some sandboxes count in
 * whole ticks, and then they prove nothing. */
gboolean
spw_cpu_clock_stands_still (gint64 before_ns, gint64 now_ns)
{
  return now_ns > 0 && now_ns == before_ns && now_ns % 1000000 != 0;
}

gint64
spw_procfs_read_uptime_s (const SpwProcfs *self)
{
  struct timespec now;
  char text[64];

  if (self->is_ours && clock_gettime (CLOCK_BOOTTIME, &now) == 0)
    return now.tv_sec;

  spw_file_read (self->dir, "uptime", text, sizeof text);
  return spw_size_scale (spw_parse_count (text, 10, NULL), 1);
}
