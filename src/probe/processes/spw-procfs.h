/* SPDX-License-Identifier: GPL-3.0-or-later */

/* /proc, or a folder of plain files laid out like it. */

#pragma once

#include "base/spw-reading.h"

#define SPW_PID_MAX (1 << 22)
#define SPW_PROC_PATH_SIZE 96

typedef struct
{
  char *dir;
  int fd;                /* of that folder */
  gboolean is_real;      /* the kernel's, not plain files */
  gboolean is_ours;      /* real, and its PIDs are the ones that system calls take */
  gboolean is_container; /* its PIDs are not the host's */
  gboolean has_clocks;   /* other processes' CPU clocks can be read */
} SpwProcfs;

typedef struct
{
  char comm[64]; /* untrusted bytes */
  gint64 parent;
  gint64 group;
  gboolean is_forked; /* and has run no other program since */
  gboolean is_kernel_thread;
  gboolean is_stopped; /* by a signal, and not by a debugger */
  gboolean is_zombie;
  gboolean is_in_terminal; /* a pseudo-terminal, that is, and no console */
  gint64 cpu_ticks;
  gint64 n_threads;
  gint64 start_ticks;
  gint64 rss_pages;
} SpwProcStat;

void spw_procfs_init (SpwProcfs *self, const char *sysroot);
void spw_procfs_clear (SpwProcfs *self);
const char *spw_procfs_format_path (char buffer[SPW_PROC_PATH_SIZE],
                                    gint64 pid,
                                    const char *name,
                                    gint64 number);
gssize
spw_procfs_read (const SpwProcfs *self, gint64 pid, const char *name, char *buffer, gsize size);
GStrv spw_procfs_split (const char *text, gssize length);
GStrv spw_procfs_read_environment (const SpwProcfs *self, gint64 pid);
gboolean spw_procfs_has_process (const SpwProcfs *self, gint64 pid);
gboolean spw_procfs_read_stat (const SpwProcfs *self, gint64 pid, SpwProcStat *stat);

gboolean spw_proc_stat_parse (SpwProcStat *stat, const char *text);
gint64 spw_procfs_read_cpu_ns (const SpwProcfs *self, int pid);
gboolean spw_cpu_clock_stands_still (gint64 before_ns, gint64 now_ns);
gint64 spw_procfs_read_uptime_s (const SpwProcfs *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwProcfs, spw_procfs_clear)
