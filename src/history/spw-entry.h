/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Turns samples into what the store keeps of them. */

#pragma once

#include "history/spw-bucket.h"
#include "history/spw-fault.h"
#include "history/spw-job-record.h"
#include "history/spw-load.h"

/* A holder whose label came late, and that was stored under another since a time. */
typedef struct
{
  char *from;
  char *to;
  gint64 since_ms;
} SpwRenaming;

/* A sample on its way to the store. It owns all of its labels. */
typedef struct
{
  char *gpu_id;
  char *gpu_name;
  SpwBucket bucket;
  SpwShare culprit; /* with its growth; this and the next have no label if there is none */
  SpwShare spilled; /* who has spilled most */
  gint64 culprit_pid;
  GArray *renamings; /* of SpwRenaming; nullable */

  /* With any of these, the entry is no sample, and its bucket has only the time. */
  SpwRemedy *remedy;
  SpwLoad *load;
  SpwFault *fault;
  SpwJobRecord *job;
} SpwEntry;

/* The names of one GPU's holders, which stay the same and tell namesakes apart. */
typedef GHashTable SpwHolderNames;

/* Each returns: (transfer full) */
SpwHolderNames *spw_holder_names_new (void);
SpwEntry *spw_entry_new (const SpwSnapshot *snapshot,
                         const SpwDeviceSample *device,
                         const SpwDeviceVerdict *verdict,
                         SpwHolderNames *names);
SpwEntry *spw_entry_new_for_remedy (const SpwRemedy *remedy);
SpwEntry *spw_entry_new_for_fault (const char *gpu_id, SpwFault *fault);
SpwEntry *spw_entry_new_for_job (const SpwJobRecord *record);
SpwEntry *spw_entry_new_for_load (const SpwLoad *load, gint64 time_ms);
void spw_entry_unref (gpointer self);

gboolean spw_entry_is_sample (const SpwEntry *self);
