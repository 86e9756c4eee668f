/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells a game by what started it, where it is installed, or its desktop file. */

#pragma once

#include "probe/processes/spw-label.h"

/* All that is kept of a process's environment. Zeroed memory is one that has not been read. */
typedef struct
{
  gboolean is_read;
  gboolean is_marked;
} SpwGameEnvironment;

gboolean spw_game_marks_find (const SpwLabelFacts *facts,
                              SpwDesktopApps *apps,
                              const SpwProcessSample *process,
                              SpwGameEnvironment *environment);
