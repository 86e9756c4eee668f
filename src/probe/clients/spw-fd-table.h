/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Looks through one process's descriptors for DRM and accel nodes. */

#pragma once

#include "probe/processes/spw-procfs.h"
#include "probe/spw-gpu.h"

typedef struct
{
  int pid;
  int tid; /* the thread under which the descriptor is listed; usually the PID */
  int fd;
  SpwNode node;
  gboolean may_be_new; /* set by the finder: the number may have been given to another client */
} SpwNodeFd;

typedef enum
{
  SPW_FD_TABLE_READ, /* also for a process that has gone, and so holds nothing */
  SPW_FD_TABLE_UNREADABLE,
  SPW_FD_TABLE_KERNEL, /* a kernel thread, which never holds anything */
} SpwFdTable;

gint64 spw_fd_table_count (const SpwProcfs *procfs, int pid);
SpwFdTable spw_fd_table_scan (const SpwProcfs *procfs, int pid, gint64 n_fds, GArray **found);
gboolean spw_fd_table_still_holds (const SpwProcfs *procfs, const GArray *fds);
GStrv spw_fd_table_list_devices (const SpwProcfs *procfs, int pid);
