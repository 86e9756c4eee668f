/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the TCP ports of a process that can be reached on loopback, and its Unix socket. */

#pragma once

#include "probe/processes/spw-procfs.h"
#include "snapshot/spw-server-process.h"

typedef struct
{
  SpwListener listener;
  gint64 uid;
  gint64 inode;
} SpwSocket;

gboolean spw_sockets_parse_line (GArray *sockets, const char *line);
GArray *spw_sockets_read (const SpwProcfs *procfs);
void spw_sockets_assign (const GArray *sockets, const SpwProcfs *procfs, SpwServerProcess *process);
