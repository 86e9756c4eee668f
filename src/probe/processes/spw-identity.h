/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The task that tells who the processes of a sample are. */

#pragma once

#include "probe/clients/spw-client-counter.h"
#include "probe/spw-task.h"
#include "snapshot/spw-server-process.h"

typedef struct
{
  GHashTable *by_pid; /* SpwProcessSample without GPU figures; NULL for one that has gone */
  GHashTable *exited; /* of those, their last names or NULL; a driver can list one a while longer */
  GPtrArray *sharers; /* as in SpwSnapshot */
  GPtrArray *server_processes; /* of SpwServerProcess */

  /* NULL unless this is a container and they were asked for. Maps the PID of each process whose
   * descriptors can be read to the GStrv of the paths under /dev that it has open. */
  GHashTable *open_nodes;
} SpwIdentities;

SpwTask *spw_identity_task_new (const char *sysroot, SpwServerFilter is_server);
void spw_identity_task_start (SpwTask *task,
                              GArray *on_gpu,
                              const SpwClientScan *scan,
                              gboolean wants_nodes,
                              gint64 patience_us);
