/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps track of which processes hold DRM and accel nodes. */

#pragma once

#include "probe/clients/spw-fd-table.h"

typedef struct _SpwFdFinder SpwFdFinder;

SpwFdFinder *spw_fd_finder_new (const SpwProcfs *procfs);
void spw_fd_finder_free (SpwFdFinder *self);
GArray *spw_fd_finder_find (SpwFdFinder *self, gboolean *some_unreadable);
