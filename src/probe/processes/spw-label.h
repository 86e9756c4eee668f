/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives a process the name that people know it by. docs/dev/processes.md has the order. */

#pragma once

#include "probe/processes/spw-container-names.h"
#include "probe/processes/spw-desktop-apps.h"
#include "probe/processes/spw-lineage.h"
#include "snapshot/spw-snapshot.h"

typedef struct
{
  const char *comm;
  const char *const *arguments;
  const char *cgroup; /* the file's text */
  const char *folder; /* the name of the working folder; nullable */
  gboolean is_in_terminal;
  const SpwProcfs *procfs;       /* for its notebook; nullable */
  const GArray *lineage;         /* nullable */
  SpwContainerNames *containers; /* nullable */
  gboolean is_hidden;            /* /proc shows it to no other user */
} SpwLabelFacts;

void spw_label_apply (const SpwLabelFacts *facts, SpwDesktopApps *apps, SpwProcessSample *process);
void
spw_label_adopt (const SpwLabelFacts *facts, const SpwRelative *origin, SpwProcessSample *worker);
void spw_label_leave_desktop_units (GHashTable *processes);
