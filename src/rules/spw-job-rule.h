/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells which processes the user started as one thing. Only clear signs join two processes, since
 * whatever is done to a job is done to all of it. docs/dev/processes.md lists the signs. */

#pragma once

#include "base/spw-reading.h"

/* A process, or one of its ancestors. */
typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  gint64 group;       /* its process group */
  gboolean is_forked; /* and has run no other program since */
  char *name;
  GStrv arguments;
} SpwRelative;

/* The process that stands for a job. It may have ended. */
typedef struct
{
  gint64 pid;
  gint64 start_ticks;
} SpwLeader;

typedef struct
{
  SpwLeader leader;
  guint origin; /* the place in the lineage of the process that this one works for; else 0 */
  gint64 shell; /* the interactive one that started the job; else unknown */
} SpwDescent;

/* A process that holds a GPU. */
typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  gint64 uid;
  SpwLeader leader;
  const char *slurm_job; /* nullable */
  gint64 owner;          /* if it only shares a client: the PID that this counts under; else 0 */
} SpwJobMember;

SpwDescent spw_job_rule_trace (const SpwRelative *lineage, guint length);
void spw_job_rule_join (SpwJobMember *members, guint n_members);
