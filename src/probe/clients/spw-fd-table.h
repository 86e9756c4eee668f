/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Looks through one process's descriptors for DRM and accel nodes. */

#pragma once

#include "probe/clients/spw-procfs.h"
#include "probe/spw-gpu.h"

typedef struct
{
  int pid;
  int tid; /* the thread under which the descriptor is listed; usually the PID */
  int fd;
  SpwNode node;
} SpwNodeFd;

gboolean spw_fd_table_scan (const SpwProcfs *procfs, int pid, GArray *found);
void spw_node_fd_format_info_path (const SpwNodeFd *self, char *buffer, gsize size);
