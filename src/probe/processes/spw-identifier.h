/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads who a process is and what it costs the host. It can block, because a command line lives in
 * the process's own memory. */

#pragma once

#include "probe/processes/spw-lineage.h"
#include "snapshot/spw-snapshot.h"

typedef struct
{
  SpwProcessSample *names; /* what changes seldom: name, label, command line, user */
  GStrv arguments;         /* raw, so they can hold secrets */
  SpwDescent descent; /* as it was when the process took its name, so it outlasts the ancestors */
  char *slurm_job;    /* nullable */
  gint64 parent;
  gint64 start_ticks;
  gint64 elapsed_s;
  gint64 rss;
  double cpu_percent;
  gboolean is_paused;
} SpwIdentity;

typedef struct _SpwIdentifier SpwIdentifier;

SpwIdentifier *spw_identifier_new (const SpwProcfs *procfs);
void spw_identifier_free (SpwIdentifier *self);
void spw_identifier_begin_round (SpwIdentifier *self);
const SpwIdentity *spw_identifier_read (SpwIdentifier *self, int pid);
void spw_identifier_set_leader (SpwIdentifier *self, int pid, SpwLeader leader);
SpwProcessSample *spw_identifier_recall (SpwIdentifier *self, int pid);
GStrv spw_identifier_read_nodes (SpwIdentifier *self, int pid);
SpwProcessSample *spw_identity_create_sample (const SpwIdentity *self);
