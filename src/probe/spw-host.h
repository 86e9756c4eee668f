/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The machine around the GPUs: CPU use, load, RAM, and what Spillway runs inside of. */

#pragma once

#include "snapshot/spw-snapshot.h"

#define SPW_KERNEL_VERSION(major, minor) (1000 * (major) + (minor))

/* Starts zeroed. */
typedef struct
{
  gint64 busy_ticks;
  gint64 total_ticks;
} SpwCpuCounter;

void spw_host_read_memory (const char *sysroot, SpwHostSample *host);
void spw_host_read_load (const char *sysroot, SpwCpuCounter *counter, SpwHostSample *host);
void spw_host_read_identity (const char *sysroot, SpwHostSample *host);
gint64 spw_host_get_uid (void);
gboolean spw_host_is_container (const char *sysroot);
gboolean spw_host_is_wsl (const char *sysroot);
gboolean spw_host_hides_pids (const char *sysroot);
int spw_host_read_kernel_version (const char *sysroot);
