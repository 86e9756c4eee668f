/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-host.h"

#include <unistd.h>

#include "probe/spw-file.h"
#include "rules/spw-room.h"

#define FIRST_PID_NAMESPACE "pid:[4026531836]"

static double
read_cpu_percent (const char *proc, SpwCpuCounter *counter)
{
  /* user, nice, system, idle, iowait, irq, softirq, steal; guest time is part of user time. */
  static const gboolean is_busy[] = { TRUE, TRUE, TRUE, FALSE, FALSE, TRUE, TRUE, TRUE };
  SpwCpuCounter before = *counter;
  char text[256];
  const char *rest;

  spw_file_read (proc, "stat", text, sizeof text);
  rest = spw_find_value (text, "cpu ");
  *counter = (SpwCpuCounter){ 0 };
  for (guint i = 0; i < G_N_ELEMENTS (is_busy); i++)
    {
      gint64 ticks = spw_parse_count (rest, 10, &rest);

      counter->total_ticks = spw_size_add (counter->total_ticks, MIN (ticks, SPW_SIZE_MAX));
      if (is_busy[i])
        counter->busy_ticks = spw_size_add (counter->busy_ticks, MIN (ticks, SPW_SIZE_MAX));
    }

  if (before.total_ticks == 0 || counter->total_ticks <= before.total_ticks)
    return NAN;

  return CLAMP (100.0 * (double) (counter->busy_ticks - before.busy_ticks) /
                    (double) (counter->total_ticks - before.total_ticks),
                0, 100);
}

static void
read_load (const char *proc, SpwHostSample *host)
{
  char text[128];
  char *rest = text;

  spw_file_read (proc, "loadavg", text, sizeof text);
  for (guint i = 0; i < G_N_ELEMENTS (host->load); i++)
    {
      const char *start = rest;
      double load = g_ascii_strtod (start, &rest);

      host->load[i] = rest != start && isfinite (load) && load >= 0 ? load : NAN;
    }
}

/* Under sudo, "mine" still means the processes of the person at the keyboard. */
gint64
spw_host_get_uid (void)
{
  gint64 caller = spw_parse_count (g_getenv ("SUDO_UID"), 10, NULL);
  uid_t uid = getuid ();

  return uid == 0 && spw_is_known (caller) && caller <= G_MAXUINT32 ? caller : uid;
}

void
spw_host_read_memory (const char *sysroot, SpwHostSample *host)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");
  g_autofree char *meminfo = spw_file_read_text (proc, "meminfo");
  g_autofree char *arcstats = spw_file_read_text (proc, "spl/kstat/zfs/arcstats");
  g_autofree char *pressure = NULL;

  host->memory_total = spw_size_scale (spw_find_count (meminfo, "MemTotal:"), SPW_KIB);
  host->memory_available = spw_size_scale (spw_find_count (meminfo, "MemAvailable:"), SPW_KIB);
  host->memory_reclaimable = spw_room_parse_reclaimable (meminfo, arcstats);
  if (spw_room_is_scarce (spw_host_sample_get_room (host), host->memory_total))
    pressure = spw_file_read_text (proc, "pressure/memory");
  host->memory_stall_us = spw_room_parse_stall (pressure);
}

/* CPU use is known from the second call on. */
void
spw_host_read_load (const char *sysroot, SpwCpuCounter *counter, SpwHostSample *host)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");

  host->cpu_percent = read_cpu_percent (proc, counter);
  read_load (proc, host);
}

void
spw_host_read_identity (const char *sysroot, SpwHostSample *host)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");

  g_free (host->name);
  host->name = spw_file_read_line (proc, "sys/kernel/hostname");
  host->uid = spw_host_get_uid ();
}

/* Whether PIDs here differ from the host's, which are the ones that drivers report. */
gboolean
spw_host_is_container (const char *sysroot)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");
  g_autofree char *namespace = spw_file_read_link_name (proc, "self/ns/pid");

  return namespace != NULL && !g_str_equal (namespace, FIRST_PID_NAMESPACE);
}

/* Whether this is the Windows Subsystem for Linux, whose GPU is behind /dev/dxg. */
gboolean
spw_host_is_wsl (const char *sysroot)
{
  g_autofree char *root = spw_file_path (sysroot, "");
  g_autofree char *release = spw_file_read_line (root, "proc/sys/kernel/osrelease");

  return spw_file_exists (root, "dev/dxg") || (release != NULL && strstr (release, "WSL") != NULL);
}

/* Whether /proc is mounted so that a user sees only their own processes. The last mount counts. */
static gboolean
has_hidepid (const char *sysroot, const char *table)
{
  g_autofree char *path = spw_file_path (sysroot, table);
  g_autofree char *mounts = NULL;
  g_autofree char *options = NULL;
  const char *last;

  if (!g_file_get_contents (path, &mounts, NULL, NULL) ||
      (last = g_strrstr (mounts, " /proc proc ")) == NULL)
    return FALSE;

  options = g_strndup (last, strcspn (last, "\n"));
  return g_regex_match_simple ("hidepid=(?!0|off)", options, G_REGEX_RAW, 0);
}

/* Whether users are kept from seeing each other's processes. A confined unit has a /proc of its
 * own, so that of PID 1 counts too. */
gboolean
spw_host_hides_pids (const char *sysroot)
{
  return has_hidepid (sysroot, "proc/mounts") || has_hidepid (sysroot, "proc/1/mounts");
}

/* As SPW_KERNEL_VERSION() gives it; 0 if it is not known. */
int
spw_host_read_kernel_version (const char *sysroot)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");
  g_autofree char *release = spw_file_read_line (proc, "sys/kernel/osrelease");
  const char *rest;
  gint64 major = spw_parse_count (release, 10, &rest);
  gint64 minor = *rest == '.' ? spw_parse_count (rest + 1, 10, NULL) : SPW_UNKNOWN;

  return spw_is_known (MIN (major, minor)) && MAX (major, minor) < 1000
             ? (int) SPW_KERNEL_VERSION (major, minor)
             : 0;
}
