/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the desktop app that a process is part of. Whatever an app starts stays in its control
 * group, so the group alone does not tell. */

#pragma once

#include "probe/processes/spw-cgroup.h"
#include "probe/processes/spw-label.h"

gboolean spw_app_label_apply (const SpwLabelFacts *facts,
                              const SpwCgroup *cgroup,
                              SpwDesktopApps *apps,
                              SpwProcessSample *process);
