/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The machine around the GPUs: CPU use, load and RAM. */

#pragma once

#include "core/spw-snapshot.h"

/* Starts zeroed. */
typedef struct
{
  gint64 busy_ticks;
  gint64 total_ticks;
} SpwCpuCounter;

void spw_host_read (const char *sysroot, SpwCpuCounter *counter, SpwHostSample *host);
