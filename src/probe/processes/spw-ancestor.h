/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Walks up from a process through its parents. It can block, as reading a command line can. */

#pragma once

#include "probe/processes/spw-procfs.h"

/* Starts zeroed but for the parent. */
typedef struct
{
  gint64 pid;
  gint64 parent;
  char *name; /* clean; can be empty */
  GStrv arguments;
  guint depth;
} SpwAncestor;

gboolean spw_ancestor_read_next (SpwAncestor *self, const SpwProcfs *procfs);
void spw_ancestor_clear (SpwAncestor *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwAncestor, spw_ancestor_clear)
