/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Chooses the process that a client counts under, where several hold its descriptor. */

#pragma once

#include "probe/processes/spw-procfs.h"

/* A process that holds a client which counts under another. */
typedef struct
{
  int pid;
  int owner;
} SpwShare;

gboolean spw_holder_only_keeps (int pid, const char *comm);
gboolean spw_holder_is_better (const SpwProcfs *procfs, int pid, int other);
