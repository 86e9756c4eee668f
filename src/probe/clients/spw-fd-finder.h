/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps track of which processes hold DRM and accel nodes, and which have one of some names, by
 * looking only at what can have changed. docs/dev/performance.md gives the method and its bounds.
 */

#pragma once

#include "probe/processes/spw-procfs.h"

typedef struct
{
  GArray *fds;   /* of SpwNodeFd */
  GArray *named; /* of int PIDs */
  gboolean some_unreadable;
  gboolean some_hidden; /* by hidepid, so that they are not even listed */
} SpwFindings;

typedef struct _SpwFdFinder SpwFdFinder;

SpwFdFinder *
spw_fd_finder_new (const SpwProcfs *procfs, const char *sysroot, const char *const *names);
void spw_fd_finder_free (SpwFdFinder *self);
void spw_fd_finder_find (SpwFdFinder *self,
                         gboolean wants_nodes,
                         gboolean is_still,
                         SpwFindings *findings);
void spw_findings_clear (SpwFindings *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwFindings, spw_findings_clear)
