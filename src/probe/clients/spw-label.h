/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives a process the name that people know it by. docs/models.md has the order. */

#pragma once

#include "core/spw-snapshot.h"
#include "probe/clients/spw-desktop-apps.h"

typedef struct
{
  const char *comm;
  const char *const *arguments;
  const char *cgroup; /* the file's text */
  const char *folder; /* the name of the working folder; nullable */
  gboolean is_in_terminal;
} SpwLabelFacts;

void spw_label_apply (const SpwLabelFacts *facts, SpwDesktopApps *apps, SpwProcessSample *process);
